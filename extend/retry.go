package extend

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// RetryAfter returns the wait that the Retry-After of an http.Header asks for, for
// Error.RetryAfter, or zero if there is none. A date is measured from the server's
// own Date, or without one from now.
func RetryAfter(header interface{ Get(name string) string }, now time.Time) time.Duration {
	text := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	then, ok := httpDate(text)
	if !ok {
		return 0
	}
	if sent, ok := httpDate(header.Get("Date")); ok {
		now = sent
	}
	return max(0, then.Sub(now))
}

// httpDate does what http.ParseTime does, so that this package need not link net/http.
func httpDate(text string) (time.Time, bool) {
	for _, layout := range []string{"Mon, 02 Jan 2006 15:04:05 GMT", time.RFC850, time.ANSIC} {
		if date, err := time.Parse(layout, text); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}
