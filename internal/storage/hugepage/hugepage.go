// Package hugepage allocates memory that is read at random. With ordinary pages most of the time
// of such a read goes to translating its address, above all in a virtual machine.
package hugepage

import "unsafe"

// Size is that of a huge page on common hardware.
const Size = 2 << 20

// Make returns a slice of n zero values, in huge pages if it is large and the system has them.
// The memory is the garbage collector's, like any other.
func Make[T any](n int) []T {
	s := make([]T, n)
	if bytes := n * int(unsafe.Sizeof(*new(T))); bytes >= Size {
		advise(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), bytes))
	}
	return s
}
