package nodetool

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// inapplicable lists commands of Cassandra's nodetool under the reason why they
// have nothing to do here.
var inapplicable = map[string]string{
	"a Mayfly store is one node, with no cluster": `assassinate autorepairstatus bootstrap checktokenmetadata cleanup
		decommission describecluster describering disablegossip disablehandoff disablehintsfordc enablegossip enablehandoff
		enablehintsfordc failuredetector getautorepairconfig getbatchlogreplaythrottle getdefaultrf getendpoints
		getinterdcstreamthroughput getmaxhintwindow getseeds getstreamthroughput gossipinfo join listpendinghints move netstats
		pausehandoff proxyhistograms rangekeysample rebuild reloadseeds removenode repair repair_admin replaybatchlog
		resetlocalschema resumehandoff ring setautorepairconfig setbatchlogreplaythrottle setdefaultrf
		sethintedhandoffthrottlekb setinterdcstreamthroughput setmaxhintwindow setstreamthroughput sstablerepairedset
		statusgossip statushandoff truncatehints`,
	"Mayfly does not run on a JVM; see nodetool info": "gcstats sjk tpstats",
}

// inapplicableCommands returns hidden commands that say why they do nothing,
// whatever their flags.
func inapplicableCommands() (commands []*cobra.Command) {
	for reason, names := range inapplicable {
		for name := range strings.FieldsSeq(names) {
			commands = append(commands, &cobra.Command{
				Use: name, Short: "Does not apply: " + reason, Hidden: true, DisableFlagParsing: true,
				RunE: func(*cobra.Command, []string) error { return fmt.Errorf("%s does not apply: %s", name, reason) },
			})
		}
	}
	return commands
}

func refuseUnknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, cmd := range root.Commands() {
		if !cmd.Hidden {
			names = slices.Concat(names, []string{cmd.Name()}, cmd.Aliases)
		}
	}
	return fmt.Errorf("unknown nodetool command %s%s; nodetool help lists the commands", args[0], cqlerr.Suggest(args[0], names))
}

// flagRefusal is the error of a flag that only Cassandra has.
type flagRefusal string

func (r flagRefusal) Error() string { return string(r) }

// refuseFlag makes one of Cassandra's flags an error that gives a reason. A
// short flag of two letters, such as -st, is caught by its first.
func refuseFlag(cmd *cobra.Command, long, short, spelled, reason string) {
	cmd.Flags().BoolFuncP(long, short, "", func(string) error { return flagRefusal(spelled + " is not supported: " + reason) })
	cmd.Flags().Lookup(long).Hidden = true
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if refusal, ok := errors.AsType[flagRefusal](err); ok {
		return refusal
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// wantArgs checks the number of a command's arguments, and shows its usage.
func wantArgs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments; the command is nodetool %s", cmd.Use)
		}
		return nil
	}
}
