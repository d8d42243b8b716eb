package main

import (
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // For --timezone where the system has no zone files.

	"github.com/spf13/cobra"

	"lurker/bouncer"
	"lurker/history"
	"lurker/history/logfile"
	"lurker/internal/control"
	"lurker/internal/irctext"
)

// everyNetwork stands for NETWORK to import a whole export.
const everyNetwork = "*"

// destination is what an import needs to know about a network.
type destination struct {
	ID            int64
	Name, Charset string
	Nicks         []string
	Limited       bool // by a retention rule
}

// exportedNetwork is a network of an export, and the id of that into which it goes: 0 for a new one.
type exportedNetwork struct {
	ID      int64
	Network *logfile.Network
}

var (
	listDestinations = control.Define("import destinations", func(_ context.Context, c *bouncer.Caller, name string) (found []destination, err error) {
		var only int64
		networks, networksErr := c.Networks()
		rules, rulesErr := c.Retentions()
		if name != everyNetwork {
			only, err = c.FindNetwork(name)
		}
		for _, n := range networks {
			if spec, _ := c.NetworkSpec(n.ID); only == 0 || n.ID == only {
				limited := slices.ContainsFunc(rules, func(r bouncer.Retention) bool { return r.NetworkID == n.ID && r.Days > 0 })
				found = append(found, destination{n.ID, n.Name, spec.Charset, []string{cmp.Or(spec.Nick, n.Nick), n.Nick}, limited})
			}
		}
		return found, cmp.Or(networksErr, rulesErr, err)
	})
	importNetwork = control.Define("import network", func(ctx context.Context, c *bouncer.Caller, in exportedNetwork) (_ int64, err error) {
		if in.ID == 0 {
			if in.ID, err = c.ImportNetwork(in.Network); err != nil {
				return 0, fmt.Errorf("it cannot be added from the export (%w); add it yourself, and import again", err)
			}
		}
		return in.ID, c.ImportState(ctx, in.ID, in.Network.State)
	})
	importPreferences = control.Define("import preferences", func(_ context.Context, c *bouncer.Caller, in json.RawMessage) (none, error) {
		return none{}, c.ImportPreferences(in)
	})
	importLines = control.DefineStream("import lines", func(ctx context.Context, c *bouncer.Caller, dryRun bool, upload io.ReadWriter) ([]*history.Tally, error) {
		return c.Import(ctx, func(yield func([]history.Record, error) bool) {
			for decoder := gob.NewDecoder(upload); ; {
				var batch []history.Record
				if err := decoder.Decode(&batch); errors.Is(err, io.EOF) || !yield(batch, err) {
					return
				}
			}
		}, dryRun)
	})
)

// importRun is one `lurker import`. The command reads the files, and the folder's owner gets only lines.
type importRun struct {
	timezone, charset, buffer string
	from, nicks               []string
	dryRun                    bool

	user   control.Client
	source *logfile.Source
	into   map[string]int64 // by the source's name for a network
	report importReport
}

func (a *app) importCommand() *cobra.Command {
	run := &importRun{into: map[string]int64{}}
	cmd := &cobra.Command{
		Use: "import FORMAT USER NETWORK PATH", Short: "Bring another program's logs, or an export, into history",
		Long: `Add the logs at PATH, a file or a folder, to one of the user's networks. Lines that history has already are
left out, so an import can be repeated or resumed.

FORMAT is one of ` + strings.Join(logfile.Formats(), ", ") + `. With lurker, which also reads the original
Lurker's .lurk files, NETWORK may be '*' for all of the export's networks and settings.`,
		Example: `  lurker import znc ada libera ~/.znc --timezone Europe/Berlin --dry-run
  lurker import weechat ada libera ~/.local/share/weechat/logs --from freenode --from libera
  lurker import lurker ada '*' ada.zip`,
		Args: arguments(4, 4),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return logfile.Formats(), cobra.ShellCompDirectiveNoFileComp
			} else if len(args) == 3 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return a.completeNetwork(cmd, args[1:], typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			run.user = a.as(args[1])
			return run.run(cmd.Context(), strings.ToLower(args[0]), args[2], args[3])
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&run.timezone, "timezone", "Local", "`zone` of the logs' local times, such as Europe/Berlin or UTC")
	flags.StringVar(&run.charset, "charset", "", "`charset` of the lines that are not UTF-8 (default the network's, or windows-1252)")
	flags.StringArrayVar(&run.from, "from", nil, "`network` of the logs to take, as NAME or USER/NAME; repeatable (default the only one, or NETWORK)")
	flags.StringSliceVar(&run.nicks, "nick", nil, "further `nicks` whose lines are the user's own")
	flags.StringVar(&run.buffer, "buffer", "", "channel or `nick` that the logs are of, if their path does not say")
	flags.BoolVar(&run.dryRun, "dry-run", false, "only say what would be imported")
	flags.BoolVarP(&run.report.verbose, "verbose", "v", false, "list every skipped line, and not only the first few of each kind")
	return cmd
}

func (run *importRun) run(ctx context.Context, format, network, path string) error {
	destinations, err := listDestinations.Call(ctx, run.user, network)
	if err != nil {
		return err
	}
	var only destination
	if network != everyNetwork {
		only = destinations[0]
	} else if format != "lurker" {
		return errors.New("only the format lurker can be imported into '*'; name one network")
	}
	if err := run.open(format, path, only); err != nil {
		return err
	}
	run.report.networks = map[int64]string{}
	for _, d := range destinations {
		if run.report.networks[d.ID] = d.Name; d.Limited {
			run.report.note("The network %s has a retention rule, which deletes imported lines too, within the hour.", d.Name)
		}
	}
	if err := run.choose(destinations, only); err != nil {
		return err
	}
	partial := run.importAccount(ctx, network == everyNetwork)
	if len(run.into) == 0 {
		return partial
	}
	return errors.Join(run.importLines(ctx), partial)
}

func (run *importRun) open(format, path string, into destination) (err error) {
	options := logfile.Options{Nicks: append(into.Nicks, run.nicks...), Buffer: run.buffer, Skipped: run.report.skip}
	if options.Zone, err = time.LoadLocation(run.timezone); err != nil {
		return fmt.Errorf("%q is not a time zone; write it like Europe/Berlin, America/New_York or UTC", run.timezone)
	}
	if options.Charset, err = irctext.Charset(cmp.Or(run.charset, into.Charset)); err != nil {
		return fmt.Errorf("%q is not a charset; try windows-1252, iso-8859-2, koi8-r or shift_jis", run.charset)
	}
	if run.buffer != "" && !irctext.IsToken(run.buffer) {
		return fmt.Errorf("%q is not a channel or a nick", run.buffer)
	}
	run.report.zone = options.Zone
	run.source, err = logfile.Open(format, path, options)
	return err
}

// choose settles which of the source's networks go where: into only, or each into that of its own name.
func (run *importRun) choose(destinations []destination, only destination) error {
	all, wanted := run.source.Networks(), run.from
	if len(wanted) == 0 {
		if wanted = all; len(all) > 1 && only.ID != 0 {
			wanted = []string{only.Name}
		}
	}
	for _, name := range wanted {
		name, err := run.source.Find(name)
		if err != nil {
			return fmt.Errorf("%w; choose with --from", err)
		}
		run.into[name] = only.ID
		for _, d := range destinations {
			if only.ID == 0 && strings.EqualFold(d.Name, name) {
				run.into[name] = d.ID
			}
		}
	}
	for _, name := range all {
		if _, chosen := run.into[name]; !chosen {
			run.report.note("The network %s is left out; --from takes it.", name)
		}
	}
	return nil
}

// importAccount brings in what an export has beside its lines. A network that fails does not stop the others.
func (run *importRun) importAccount(ctx context.Context, whole bool) (problems error) {
	account := run.source.Account
	if account == nil {
		return nil
	}
	for i, network := range account.Networks {
		id, chosen := run.into[network.Name]
		isNew := id == 0
		var err error
		if !chosen {
			continue
		} else if run.dryRun {
			id = cmp.Or(id, int64(-1-i))
		} else if id, err = importNetwork.Call(ctx, run.user, exportedNetwork{id, &network}); err != nil {
			delete(run.into, network.Name)
			problems = errors.Join(problems, fmt.Errorf("the network %q is left out: %w", network.Name, err))
			continue
		}
		if run.into[network.Name] = id; isNew {
			run.report.networks[id] = network.Name
			run.report.note("The network %s is new, and stays disconnected until you give it its passwords and connect it.", network.Name)
		}
	}
	if whole && !run.dryRun && account.Preferences != nil {
		problems = errors.Join(problems, errOnly(importPreferences.Call(ctx, run.user, account.Preferences)))
	}
	return problems
}

func (run *importRun) importLines(ctx context.Context) error {
	batches, err := run.source.Read(run.into)
	if err != nil {
		return fmt.Errorf("nothing was imported: %w", err)
	}
	bar := newProgressBar(os.Stderr)
	run.user.Upload = func(w io.Writer) error {
		encoder := gob.NewEncoder(w)
		for batch, err := range batches {
			if err == nil {
				err = encoder.Encode(batch)
			}
			if err != nil {
				return err
			}
			bar.show(run.source.Progress())
		}
		return nil
	}
	tallies, err := importLines.Call(ctx, run.user, run.dryRun)
	if bar.clear(); err != nil && run.dryRun {
		return err
	} else if err != nil {
		return fmt.Errorf("%w\nThe lines so far are kept, and the same command goes on from there", cmp.Or(context.Cause(ctx), err))
	}
	return run.report.print(tallies, run.dryRun)
}
