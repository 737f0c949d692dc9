package shell

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

// listingWidth is where a list of names wraps.
const listingWidth = 80

// describePrinter prints DESCRIBE's rows as text, not as a table, so that the
// statements among them can be run again.
type describePrinter struct {
	out      *bufio.Writer
	headings bool // whether a listing says which keyspace its names are in

	// The names listed so far in keyspace.
	keyspace string
	names    []string
}

func (p *describePrinter) print(page *session.Result) error {
	for i := range page.Len() {
		row := make(map[string]string)
		for j, value := range page.Row(i) {
			row[page.Columns[j].Name] = string(value)
		}
		switch {
		case row["create_statement"] != "":
			fmt.Fprintf(p.out, "\n%s\n", texttable.EscapeLines(row["create_statement"]))
		case row["type"] == "keyspace":
			p.list("", row["name"])
		case row["type"] != "":
			p.list(row["keyspace_name"], row["name"])
		default:
			fmt.Fprintf(p.out, "\nCluster: %s\nPartitioner: %s\nSnitch: %s\n",
				texttable.Escape(row["cluster"]), row["partitioner"], row["snitch"])
			if err := p.printOwners(row["range_ownership"]); err != nil {
				return err
			}
		}
	}
	if page.PagingState != nil {
		return nil
	}
	p.endListing()
	return p.out.WriteByte('\n')
}

// printOwners prints the replicas of each range of tokens, which a cluster gives
// for the keyspace in use.
func (p *describePrinter) printOwners(ownership string) error {
	if ownership == "" {
		return nil
	}
	nodes := types.ListOf(types.Text)
	parts, err := types.MapOf(types.Text, nodes).Unpack([]byte(ownership))
	fmt.Fprintln(p.out, "\nRange ownership:")
	for pair := range slices.Chunk(parts, 2) {
		owners := strings.ReplaceAll(nodes.Display(pair[1]), "'", "")
		fmt.Fprintln(p.out, texttable.Escape(fmt.Sprintf("%40s  %s", pair[0], owners)))
	}
	return err
}

func (p *describePrinter) list(keyspace, name string) {
	if keyspace != p.keyspace {
		p.endListing()
	}
	p.keyspace, p.names = keyspace, append(p.names, texttable.Escape(name))
}

// endListing prints the names gathered so far, in columns.
func (p *describePrinter) endListing() {
	if len(p.names) == 0 {
		return
	}
	fmt.Fprintln(p.out)
	if p.headings && p.keyspace != "" {
		heading := "Keyspace " + texttable.Escape(p.keyspace)
		fmt.Fprintf(p.out, "%s\n%s\n", heading, strings.Repeat("-", len(heading)))
	}
	for _, line := range texttable.Columns(p.names, listingWidth) {
		fmt.Fprintln(p.out, line)
	}
	p.names = nil
}
