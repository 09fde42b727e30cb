package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/agcli-go/agcli"
)

func filesCommand() *agcli.Command {
	return &agcli.Command{
		Usage:    "files <dir>",
		Summary:  "List the regular files below a folder, largest first",
		Examples: []string{"files /var/log --limit 5 --select path,size"},
		Safety:   agcli.ReadOnly,
		Paged:    true,
		Output:   &agcli.Output{Key: "path"}, // so that a cursor outlasts a file's growth
		Handler:  agcli.Typed(files),
	}
}

type filesInput struct {
	Dir string `json:"dir" help:"The folder; links below it are not followed"`
}

type file struct {
	Path     string    `json:"path"`
	Size     int64     `json:"size" help:"In bytes"`
	Modified time.Time `json:"modified"`
}

// files returns every row, and agcli cuts the page.
func files(ctx context.Context, c *agcli.Call, in filesInput) ([]file, error) {
	dir, err := locateFolder(c, in.Dir)
	if err != nil {
		return nil, err
	}
	defer dir.close()
	var rows []file
	err = fs.WalkDir(dir, ".", func(below string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			var info fs.FileInfo
			if info, err = d.Info(); err == nil {
				rows = append(rows, file{filepath.Join(in.Dir, below), info.Size(), info.ModTime().UTC().Truncate(time.Second)})
			}
		}
		if below == "." && err != nil {
			return err
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // what was removed meanwhile is no gap
			c.Warn("not listed: %v", err)
		}
		return ctx.Err()
	})
	slices.SortFunc(rows, func(a, b file) int { return cmp.Or(cmp.Compare(b.Size, a.Size), cmp.Compare(a.Path, b.Path)) })
	return rows, err
}

// locateFolder is [locate] for a path that must be a folder.
func locateFolder(c *agcli.Call, path string) (*location, error) {
	dir, err := locate(c, path)
	if err != nil {
		return nil, err
	}
	info, err := dir.Stat(".") // agcli gives a missing file exit 3, and a forbidden one exit 4
	if err == nil && !info.IsDir() {
		err = agcli.Errorf(agcli.ExitUsage, "%s is not a folder", path).WithFix("Name a folder, such as %s.", filepath.Dir(path))
	}
	if err != nil {
		dir.close()
		return nil, err
	}
	return dir, nil
}
