package shape

// MinRoom is the least that a string or array is cut to.
const MinRoom = 32

// Fit looks for the widest limits that make a document fit about size bytes, with
// strings of at most chars characters unless that is 0. Objects lose members only
// if cutting strings and arrays is not enough. Fit reports whether any limits
// fit, and its last call of fits is with those.
func Fit(size, chars int, fits func(Limits) bool) bool {
	// A list of few long values is given room for each, so it may need more than size to fill it.
	room := nearlyLargest(MinRoom, 2*size, func(room int) bool { return fits(Limits{Room: room, Chars: chars}) })
	if room > 0 {
		return fits(Limits{Room: room, Chars: chars})
	}
	// Whole values for some members are worth more than scraps of many.
	const fewMembers = 16
	for _, room := range [...]int{max(MinRoom, min(size/32, elementShare)), MinRoom} {
		members := nearlyLargest(1, size/len(`"":0,`), func(members int) bool { return fits(Limits{room, chars, members}) })
		if members >= fewMembers || members > 0 && room == MinRoom {
			return fits(Limits{room, chars, members})
		}
	}
	return fits(Limits{MinRoom, chars, NoMembers})
}

// Largest returns the largest n from low to high that fits, or 0 if none does.
func Largest(low, high int, fits func(n int) bool) int {
	return search(low, high, fits, func(int, int) bool { return false })
}

// nearlyLargest is like [Largest] with fewer tries: its n may be 2% too small.
func nearlyLargest(low, high int, fits func(n int) bool) int {
	return search(low, high, fits, func(best, high int) bool { return best > 0 && high-best <= best/64 })
}

func search(low, high int, fits func(n int) bool, closeEnough func(best, high int) bool) int {
	best := 0
	for low <= high && !closeEnough(best, high) {
		if n := low + (high-low)/2; fits(n) {
			best = n
			low = n + 1
		} else {
			high = n - 1
		}
	}
	return best
}
