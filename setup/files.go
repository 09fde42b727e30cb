package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/outfile"
)

// maxFile is far above the size of any host's settings, and of a large app's skill.
const maxFile = 16 << 20

// A file is one of the project's, as it was read.
type file struct {
	name    string // with slashes, from the project's folder
	missing bool
	mark    string // its byte order mark, if it has one
	content string // the rest
}

// A change is what happens to one file.
type change struct {
	File   string   `json:"file"`
	Action action   `json:"action"`
	Add    []string `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`

	content string
}

type action string

const (
	createFile action = "create"
	updateFile action = "update"
	deleteFile action = "delete"
)

// unusable refuses a file that can't be read or edited.
func unusable(name string, cause error) error {
	return &agcli.Error{
		Code: "FILE_UNUSABLE", Message: fmt.Sprintf("nothing was changed, since %s can't be used: %v", name, cause),
		Fix: "Mend the file or move it away, then call again.",
	}
}

func (p *plan) locate(name string) string { return filepath.Join(p.Dir, filepath.FromSlash(name)) }

func (p *plan) read(name string) (file, error) {
	f := file{name: name}
	info, err := os.Stat(p.locate(name))
	switch {
	case errors.Is(err, fs.ErrNotExist) && outfile.Exists(p.locate(name)):
		return f, unusable(name, errors.New("it is a link that leads nowhere"))
	case errors.Is(err, fs.ErrNotExist):
		f.missing = true
		return f, nil
	case err != nil:
		return f, unusable(name, err)
	case !info.Mode().IsRegular():
		return f, unusable(name, outfile.ErrNotRegular)
	case info.Size() > maxFile:
		return f, unusable(name, errors.New("it is larger than 16 MiB"))
	}
	data, err := os.ReadFile(p.locate(name))
	if err != nil {
		return f, unusable(name, err)
	}
	f.content = strings.TrimPrefix(string(data), byteOrderMark)
	f.mark = string(data[:len(data)-len(f.content)])
	return f, nil
}

// write plans to give a file some content, unless it has that. The change may name entries.
func (p *plan) write(f file, content string, c change) {
	if content == f.content {
		return
	}
	c.File = f.name
	c.content = f.mark + content
	c.Action = updateFile
	if f.missing {
		c.Action = createFile
	}
	p.Changes = append(p.Changes, c)
}

// delete plans to delete a file, if it is there.
func (p *plan) delete(f file, c change) {
	if f.missing {
		return
	}
	c.File = f.name
	c.Action = deleteFile
	p.Changes = append(p.Changes, c)
}

// apply makes the changes. Every file is written beside its place before any is moved
// there, so a full disk or a folder that can't be written changes none.
func (p *plan) apply() error {
	drafts := map[string]*outfile.Draft{}
	defer func() {
		for name, draft := range drafts {
			draft.Discard()
			p.removeEmptyFolders(name)
		}
	}()
	for _, c := range p.Changes {
		if c.Action == deleteFile {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(p.locate(c.File)), 0o777); err != nil {
			return unusable(c.File, err)
		}
		draft, err := outfile.Create(p.locate(c.File))
		if err != nil {
			return unusable(c.File, err)
		}
		drafts[c.File] = draft
		if _, err := draft.WriteString(c.content); err != nil {
			return unusable(c.File, err)
		}
	}
	for _, c := range p.Changes {
		var err error
		if c.Action == deleteFile {
			err = os.Remove(p.locate(c.File))
			p.removeEmptyFolders(c.File)
		} else {
			err = drafts[c.File].Commit(c.Action == updateFile)
		}
		if err != nil {
			return fmt.Errorf("%s was not changed, but the files before it in the plan were: %w", c.File, err)
		}
		delete(drafts, c.File)
	}
	return nil
}

// removeEmptyFolders removes the folders that led only to a file that is gone.
func (p *plan) removeEmptyFolders(name string) {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		info, err := os.Lstat(p.locate(folder))
		if err != nil || !info.IsDir() || os.Remove(p.locate(folder)) != nil {
			return
		}
	}
}
