// Package cqlshrc reads the files in which Cassandra's cqlsh keeps its settings.
package cqlshrc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/ini.v1"
)

// Setting is one name = value, with its name in lower case.
type Setting struct{ Section, Name, Value string }

// Read returns a file's settings in order. The file is UTF-8, or UTF-16 with a
// byte-order mark.
func Read(path string) (settings []Setting, err error) {
	text, err := os.ReadFile(ExpandHome(path))
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, err
	}
	text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	file, err := ini.LoadSources(ini.LoadOptions{InsensitiveKeys: true, IgnoreInlineComment: true, IgnoreContinuation: true}, text)
	if err != nil { // its message quotes the line, which may be a password
		return nil, fmt.Errorf("%s has a line that is neither a [section] nor name = value", path)
	}
	for _, section := range file.Sections() {
		for _, key := range section.Keys() {
			settings = append(settings, Setting{strings.TrimSpace(section.Name()), key.Name(), key.Value()})
		}
	}
	return settings, nil
}

// ExpandHome replaces a leading ~/ with the home directory, as cqlsh does in any
// file's name.
func ExpandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}
