package main

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/agcli-go/agcli"
)

// foldersVariable lists the folders that MCP clients may reach, as PATH lists its
// own. It is no parameter of any command, so a client can't set it.
const foldersVariable = "OPS_FOLDERS"

// folders are those that MCP clients may reach.
type folders []folder

// A folder has two absolute paths: as the operator named it, and without links.
type folder struct{ named, resolved string }

// operatorFolders returns those of the operator's folders that exist. If the
// operator names none, that is the working directory wd. But some hosts start their
// servers in the root of the file system, which nobody has then chosen to open.
func operatorFolders(c *agcli.Call, wd string) (all folders) {
	names := filepath.SplitList(c.Getenv(foldersVariable))
	if len(names) == 0 && wd != filepath.Dir(wd) {
		names = []string{wd}
	}
	for _, name := range names {
		named := from(wd, name)
		if resolved, err := filepath.EvalSymlinks(named); err == nil && name != "" {
			all = append(all, folder{named, resolved})
		}
	}
	return all
}

// holding returns the folder that an absolute and clean path is in, without links,
// and the path's name inside it.
func (all folders) holding(path string) (dir, name string, found bool) {
	for _, f := range all {
		for _, prefix := range []string{f.resolved, f.named} {
			if name, err := filepath.Rel(prefix, path); err == nil && filepath.IsLocal(name) {
				return f.resolved, name, true
			}
		}
	}
	return "", "", false
}

// refuse returns the error for a path that is in none of the folders.
func (all folders) refuse(path string) error {
	var names []string
	for _, f := range all {
		names = append(names, f.named)
	}
	return agcli.Errorf(agcli.ExitDenied, "%s leads outside the folders that this server may read", path).
		WithFix("Name a path inside those folders: %s. The server's operator lists them in %s.", cmp.Or(strings.Join(names, ", "), "there are none"), foldersVariable)
}
