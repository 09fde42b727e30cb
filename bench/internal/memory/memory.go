// Package memory tells how much memory this process has.
package memory

import (
	"fmt"
	"log"
	"os"
	"strings"
)

// Status returns a figure of /proc/self/status in bytes, or 0 where there is
// none. getrusage won't do: on Linux its peak starts at the parent's.
func Status(name string) (size int64) {
	status, _ := os.ReadFile("/proc/self/status")
	if _, rest, ok := strings.Cut(string(status), name+":"); ok {
		if _, err := fmt.Sscan(rest, &size); err != nil {
			log.Fatal(err)
		}
	}
	return size << 10
}
