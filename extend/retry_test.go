package extend_test

import (
	"fmt"
	"net/http"
	"time"

	"github.com/agcli-go/agcli/extend"
)

func ExampleRetryAfter() {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for _, header := range []http.Header{
		{"Retry-After": {"30"}},
		{"Retry-After": {"Thu, 01 Jan 2026 12:05:00 GMT"}},
		{"Retry-After": {"Thu, 01 Jan 2026 12:05:00 GMT"}, "Date": {"Thu Jan  1 12:04:00 2026"}},
		{"Retry-After": {"soon"}},
	} {
		fmt.Println(extend.RetryAfter(header, now))
	}
	// Output:
	// 30s
	// 5m0s
	// 1m0s
	// 0s
}
