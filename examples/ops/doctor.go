package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/agcli-go/agcli"
)

func doctorCommand() *agcli.Command {
	return agcli.Doctor(
		agcli.Check{Name: "state", Run: checkState, Fix: "Set OPS_HOME to a folder that you can write."},
		agcli.Check{Name: "disk", Run: checkDisk, Fix: "Purge old releases, or set OPS_HOME to a folder on another disk."},
		agcli.Check{Name: "git", Run: checkGit, Fix: "Install git, or add its folder to PATH."},
		agcli.Check{Name: "endpoint", Run: checkEndpoint, Fix: "Set OPS_ENDPOINT to the URL of a running server."},
	)
}

// stateFolder returns the state folder or, before the first deploy has made it,
// the folder that it will be made in.
func stateFolder(c *agcli.Call) (string, error) {
	dir, err := opsHome(c.Getenv)
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return dir, err
		}
		dir = filepath.Dir(dir)
	}
}

func checkState(_ context.Context, c *agcli.Call) (string, error) {
	dir, err := stateFolder(c)
	if err != nil {
		return "", err
	}
	trial, err := os.MkdirTemp(dir, ".doctor-")
	if err != nil {
		return "", fmt.Errorf("%s is not writable: %w", dir, err)
	}
	return dir + " is writable", os.Remove(trial)
}

func checkDisk(_ context.Context, c *agcli.Call) (string, error) {
	const least = 100 // MiB
	dir, err := stateFolder(c)
	if err != nil {
		return "", agcli.Skip("the state folder can't be reached")
	}
	d, err := diskOf(dir)
	if err != nil {
		return "", err
	}
	if d.Free>>20 < least {
		return "", fmt.Errorf("%d MiB free at %s, which is under %d MiB", d.Free>>20, dir, least)
	}
	return fmt.Sprintf("%d MiB free", d.Free>>20), nil
}

func checkGit(ctx context.Context, c *agcli.Call) (string, error) {
	version, err := c.Output(ctx, exec.Command("git", "--version"))
	if err != nil {
		return "", errors.New(err.Error()) // Without the error's own fix, the check's is shown.
	}
	return strings.TrimSpace(string(version)), nil
}

func checkEndpoint(ctx context.Context, c *agcli.Call) (string, error) {
	endpoint := strings.TrimSpace(c.Getenv("OPS_ENDPOINT"))
	if endpoint == "" {
		return "", agcli.Skip("OPS_ENDPOINT is not set")
	}
	token := agcli.NewSecret(strings.TrimSpace(c.Getenv("OPS_TOKEN")))
	c.Mask(token) // it is no parameter of this command
	var target webURL
	if err := target.UnmarshalText([]byte(endpoint)); err != nil {
		return "", fmt.Errorf("OPS_ENDPOINT: %w", err)
	}
	r, err := probe(ctx, c, target, token)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s answered %d", r.URL, r.Status), nil
}
