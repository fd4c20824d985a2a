package audit

import "math"

// z is the normal quantile of a 95% interval.
const z = 1.96

// clusters counts some rows by partition. A sample draws partitions and not rows, and the rows of one
// tend to be alike, so its precision follows from these sums and not from the number of rows.
type clusters struct {
	current int64 // in the partition being read
	rows    int64
	// Over the partitions: the sum of the count squared, and of the count times the partition's size.
	squares, products float64
}

// end closes a partition that has size rows in all.
func (c *clusters) end(size int64) {
	n := float64(c.current)
	c.squares += n * n
	c.products += n * float64(size)
	c.rows, c.current = c.rows+c.current, 0
}

func (c *clusters) merge(other clusters) {
	c.rows += other.rows
	c.squares += other.squares
	c.products += other.products
}

// total estimates the count in the whole table, when each partition had a chance of being read. It is
// the Horvitz-Thompson estimator.
func (c clusters) total(chance float64) Estimate {
	seen := float64(c.rows)
	value, margin := seen/chance, z*math.Sqrt((1-chance)*c.squares)/chance
	return Estimate{math.Round(value), math.Round(max(seen, value-margin)), math.Round(value + margin)}
}

// shareOf estimates c as a share of all rows, with Wilson's interval. The sample counts for as many
// independent rows as it would if each partition's rows were all alike (Kish's effective size), or
// for fewer if the spread among its partitions says so.
func (c clusters) shareOf(all clusters, chance float64) Estimate {
	rows := float64(all.rows)
	p := float64(c.rows) / rows
	if chance == 1 {
		return Estimate{p, p, p}
	}
	n := rows * rows / all.squares
	if variance := (c.squares - 2*p*c.products + p*p*all.squares) / (rows * rows); variance > 0 && p < 1 {
		n = min(n, p*(1-p)/variance)
	}
	n /= 1 - chance
	center := (p + z*z/(2*n)) / (1 + z*z/n)
	margin := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n)) / (1 + z*z/n)
	return Estimate{p, min(p, max(0, center-margin)), max(p, min(1, center+margin))}
}
