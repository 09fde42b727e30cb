//go:build !linux

package proc

import "os"

// mayStayIdle is false here, because nothing tells who writes to a pipe.
func mayStayIdle(*os.File) bool { return false }

func relayInput(_, _ *os.File) (idle bool) { return false }
