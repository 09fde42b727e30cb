//go:build !unix

package gitea

import "os/exec"

func dropRoot(*exec.Cmd, ...string) error { return nil }
