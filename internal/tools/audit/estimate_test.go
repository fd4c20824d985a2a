package audit

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Each population is sampled many times, to see that the estimates center on the truth and that their
// intervals hold it about as often as they claim.
func TestIntervalsHoldTheTruth(t *testing.T) {
	const partitions, chance, samples = 5000, 0.05, 400
	for name, partition := range map[string]func(*rand.Rand) (size, faulty int64){
		"single rows":       func(r *rand.Rand) (int64, int64) { return 1, r.Int64N(10) / 9 },
		"a rare fault":      func(r *rand.Rand) (int64, int64) { return 1, r.Int64N(500) / 499 },
		"wide, all or none": func(r *rand.Rand) (int64, int64) { return 1000, 1000 * (r.Int64N(10) / 9) },
		"wide, a few each":  func(r *rand.Rand) (int64, int64) { return 1000, r.Int64N(20) },
		"skewed, the widest at fault": func(r *rand.Rand) (int64, int64) {
			size := int64(1 + 10*math.Exp(r.NormFloat64()))
			return size, size * min(1, size/50)
		},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		var sizes, faults [partitions]int64
		var rows, faulty float64
		for i := range partitions {
			sizes[i], faults[i] = partition(random)
			rows, faulty = rows+float64(sizes[i]), faulty+float64(faults[i])
		}
		var meanRows, meanShare, rowsHeld, shareHeld float64
		for range samples {
			var all, bad clusters
			for i := range partitions {
				if random.Float64() < chance {
					all.current, bad.current = sizes[i], faults[i]
					all.end(sizes[i])
					bad.end(sizes[i])
				}
			}
			total, share := all.total(chance), bad.shareOf(all, chance)
			meanRows, meanShare = meanRows+total.Value/samples, meanShare+share.Value/samples
			if total.Low <= rows && rows <= total.High {
				rowsHeld += 1.0 / samples
			}
			if share.Low <= faulty/rows && faulty/rows <= share.High {
				shareHeld += 1.0 / samples
			}
		}
		if math.Abs(meanRows/rows-1) > 0.02 || math.Abs(meanShare-faulty/rows) > 0.01 || rowsHeld < 0.92 || shareHeld < 0.92 {
			t.Errorf("%s: %.0f rows, estimated at %.0f and held in %.2f of samples; share %.4f, estimated at %.4f and held in %.2f",
				name, rows, meanRows, rowsHeld, faulty/rows, meanShare, shareHeld)
		}
	}
}
