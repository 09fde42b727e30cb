// Package agcobra makes an existing cobra program ready for agents.
//
// [Add] gives the program one more command, "agent", below which all its commands
// answer with envelopes, and are an MCP server and a skill. Each call runs the program
// again as a child process, so nothing that a command prints, changes or exits with
// can reach past its own answer.
//
// [Mount] is for a tree that is written with agcli: it makes an app a subcommand.
package agcobra

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/mcp"
	"github.com/agcli-go/agcli/skill"
)

// SafetyAnnotation is the key in a cobra command's Annotations that gives its safety:
// "read-only", "writes", "confirm" or "dangerous". It is not inherited.
const SafetyAnnotation = "agcli.safety"

// Options adjust the derived commands. Nil and the zero value give the defaults.
//
// A command is named by its path without the program's name, such as "auth login".
// The root is "". A path that names no command fails every call, and the audit.
type Options struct {
	// Name is that of the added command. The default is "agent".
	Name string
	// Safety marks commands, and overrides their [SafetyAnnotation]. A command that has
	// neither mark needs confirmation.
	Safety map[string]agcli.Safety
	// Omit lists commands to leave out, with all that are below them.
	Omit []string
	// Replace puts native commands in the place of derived ones, and of all that are below
	// them. They run in this process, without cobra's hooks, and read the program's
	// persistent flags from the call.
	Replace map[string]*agcli.Command
	// JSONFlag makes the program write JSON, as in "-o json", "--format=json" or "--json".
	// It is given to each command that has the flag, unless the caller gives it a value,
	// or its help shows that it names a file there.
	JSONFlag string
	// Program is the path of the executable to run. For [Add] the default is this process's.
	Program string

	// MCP and Skill adjust the commands of those names.
	MCP   *mcp.Options
	Skill *skill.Options
	// Configure may change the derived app before it is used, such as to add a policy,
	// formats or more commands.
	Configure func(*agcli.App)
}

func (o *Options) withDefaults() Options {
	var whole Options
	if o != nil {
		whole = *o
	}
	whole.Name = cmp.Or(whole.Name, "agent")
	return whole
}

// Add gives root the command "agent". Call it after root has its own commands. The tree
// is derived only when that command runs, and it then ends the process. Add panics if
// root has a command of that name.
func Add(root *cobra.Command, opts *Options) {
	options := opts.withDefaults()
	isTaken := func(cmd *cobra.Command) bool { return cmd.Name() == options.Name || cmd.HasAlias(options.Name) }
	if slices.ContainsFunc(root.Commands(), isTaken) {
		panic(fmt.Sprintf("agcobra: %s has a command %q; choose another with Options.Name", root.Name(), options.Name))
	}
	// With a first subcommand, cobra would begin to take the program's operands for commands.
	if root.Runnable() && !root.HasSubCommands() {
		if len(os.Args) < 2 || os.Args[1] != options.Name {
			return
		}
		root.CompletionOptions.DisableDefaultCmd = true // The plain program does not list it.
	}

	derive := func(words []string) *agcli.App {
		d := &deriver{root: root, options: options, words: words, runsItself: true}
		return d.app()
	}
	cmd := &cobra.Command{
		Use: options.Name, Short: "Run any command for an AI agent: JSON answers, MCP server, skill",
		DisableFlagParsing: true,
		Run:                func(*cobra.Command, []string) {}, // Cobra lists only a command that can run.
		ValidArgsFunction:  completer(func() *agcli.App { return derive(nil) }),
	}
	// The program's initializers and hooks are for the child: here they could print, exit or
	// act before the gate. Cobra skips them all on its way to help, so every call goes that way.
	cmd.Flags().Bool("help", true, "Describe a command")
	cmd.SetHelpFunc(func(_ *cobra.Command, line []string) {
		words := helpWords(root)
		if len(line) > 0 {
			_, words, _ = root.Find(line) // It leads here, and this command takes any words.
		}
		derive(words).MainArgs(contextOf(root), words)
	})
	root.AddCommand(cmd)
}

// App returns the app that [Add] serves, for tests and audits. Its derived commands can
// be called only if opts names the Program, since this process may be another one.
func App(root *cobra.Command, opts *Options) *agcli.App {
	root.InitDefaultCompletionCmd() // Execute would add it.
	d := &deriver{root: root, options: opts.withDefaults()}
	return d.app()
}
