package spill

import (
	"os"
	"path/filepath"
	"strings"
)

// resultPrefix marks a file that only its age removes: a caller was told that it
// holds a result, so the next large one must not push it out.
const resultPrefix = "file-"

// CreateResult makes a private file for a result. Of the result's name it takes only a
// plain extension, by which other programs know the type. A bounded file counts
// towards [MaxTotal], as cut outputs do. Call [Sweep] once it is written.
func CreateResult(app, name string, bounded bool) (*os.File, error) {
	if bounded {
		return create(app, prefix+resultPrefix+"*"+plainExtension(name))
	}
	return create(app, resultPrefix+"*"+plainExtension(name))
}

// IsResult reports whether [CreateResult] made the file at path.
func IsResult(path string) bool {
	return strings.HasPrefix(strings.TrimPrefix(filepath.Base(path), prefix), resultPrefix)
}

func plainExtension(name string) string {
	const maxLength = 10
	ext := strings.ToLower(filepath.Ext(name))
	if len(ext) < len(".a") || len(ext) > maxLength || strings.Trim(ext[1:], "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return ""
	}
	return ext
}
