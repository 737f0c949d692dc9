package csvcopy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/internal/cqlshrc"
)

// readConfig takes the options that the command leaves out from CONFIGFILE, or
// else from the shell's file. The most particular section wins.
func (c *command) readConfig(shellsFile string) error {
	path := cmp.Or(c.configFile, shellsFile)
	if path == "" {
		return nil
	}
	settings, err := cqlshrc.Read(path)
	if err != nil {
		return err
	}
	verb, table := "copy-"+strings.ToLower(c.direction.String()), ":"+c.name.Keyspace+"."+c.name.Name
	chosen := map[string]string{}
	for _, section := range []string{"copy", verb, "copy" + table, verb + table} {
		for _, s := range settings {
			if kind, _, _ := strings.Cut(s.Section, ":"); strings.ToLower(kind)+s.Section[len(kind):] == section {
				chosen[strings.ToUpper(s.Name)] = s.Value
			}
		}
	}
	known := c.known()
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		if option, ok := known[name]; c.given[name] || ok && option.directions&c.direction == 0 {
			continue
		}
		if err := c.set(c.direction, name, chosen[name]); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}
