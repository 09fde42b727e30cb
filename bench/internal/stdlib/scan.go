package stdlib

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Scan reads the standard library of the Go installation, as it builds for Linux on amd64.
func Scan() (*Library, error) {
	cmd := exec.Command("go", "list", "-json=ImportPath,Dir,Doc,Imports,GoFiles,TestGoFiles,XTestGoFiles", "std")
	cmd.Env = append(os.Environ(), "GOOS=linux", "GOARCH=amd64", "CGO_ENABLED=0")
	listing, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	library := &Library{Files: map[string][]File{}}
	for d := json.NewDecoder(bytes.NewReader(listing)); d.More(); {
		var listed struct {
			ImportPath, Dir, Doc                        string
			Imports, GoFiles, TestGoFiles, XTestGoFiles []string
		}
		if err := d.Decode(&listed); err != nil {
			return nil, err
		}
		elements := strings.Split(listed.ImportPath, "/")
		p := Package{
			Path: listed.ImportPath, Area: elements[0], Internal: slices.Contains(elements, "internal"),
			Imports: append([]string{}, listed.Imports...), Synopsis: listed.Doc,
		}
		for _, name := range slices.Concat(listed.GoFiles, listed.TestGoFiles, listed.XTestGoFiles) {
			source, err := os.ReadFile(filepath.Join(listed.Dir, name))
			if err != nil {
				return nil, err
			}
			f := File{Name: name, Test: strings.HasSuffix(name, "_test.go"), Lines: bytes.Count(source, []byte("\n")), Bytes: len(source)}
			library.Files[p.Path] = append(library.Files[p.Path], f)
			if f.Test {
				p.TestFiles++
			} else {
				p.Files++
				p.Lines += f.Lines
			}
		}
		library.Packages = append(library.Packages, p)
	}
	return library, nil
}
