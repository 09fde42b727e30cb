// Package stdlib is the data and the work of a tool that answers questions about Go's
// standard library. The packages below it write that tool in agcli and in cobra.
package stdlib

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// DataFile holds a [Library], in the folder above the tool's own.
const DataFile = ".library.json"

// Both tools describe themselves in these words.
const (
	Summary         = "Explore the packages of Go's standard library"
	PackagesSummary = "List the packages"
	PackageSummary  = "Show one package"
	FilesSummary    = "List the Go files of a package"
)

// A Package is a row of the main list. Its Lines are those of the files that are no tests.
type Package struct {
	Path      string   `json:"path"`
	Area      string   `json:"area"`
	Internal  bool     `json:"internal"`
	Files     int      `json:"files"`
	TestFiles int      `json:"test_files"`
	Lines     int      `json:"lines"`
	Imports   []string `json:"imports"`
	Synopsis  string   `json:"synopsis"`
}

// A File is a source file of a package.
type File struct {
	Name  string `json:"name"`
	Test  bool   `json:"test"`
	Lines int    `json:"lines"`
	Bytes int    `json:"bytes"`
}

// A Library is all the packages, and their files by the package's path.
type Library struct {
	Packages []Package
	Files    map[string][]File
}

func load() (*Library, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(filepath.Dir(self), "..", DataFile))
	if err != nil {
		return nil, err
	}
	var library Library
	return &library, json.Unmarshal(data, &library)
}

// Packages returns the packages of an area, or all of them if it is "".
func Packages(area string) ([]Package, error) {
	library, err := load()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(library.Packages, func(p Package) bool { return area != "" && p.Area != area }), nil
}

// Find returns the package with an import path, and its files.
func Find(path string) (Package, []File, error) {
	library, err := load()
	if err != nil {
		return Package{}, nil, err
	}
	i := slices.IndexFunc(library.Packages, func(p Package) bool { return p.Path == path })
	if i < 0 {
		return Package{}, nil, fmt.Errorf("package %s: %w", path, fs.ErrNotExist)
	}
	return library.Packages[i], library.Files[path], nil
}
