package main

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
)

// What -wide asks of lurker's command line.

// timeCommand runs commands, which are separated by semicolons, in turn.
func (t *trial) timeCommand(ctx context.Context, name, commands string) {
	t.timeMedian(ctx, name, timed(func() error {
		for command := range strings.SplitSeq(commands, ";") {
			if _, err := t.access.run(strings.Fields(command)...); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (t *trial) timeCommands(ctx context.Context) {
	for _, command := range []string{"user list", "network list bench", "token list bench", "token activity bench", "grant list bench",
		"lockdown show", "retention list bench", "e2e status bench bench", "version"} {
		t.timeCommand(ctx, "`lurker "+strings.ReplaceAll(command, " bench", "")+"`", command)
	}
}

// timeChanges times each command that changes something together with the one that undoes it.
func (t *trial) timeChanges(ctx context.Context) {
	for _, change := range [][2]string{
		{"`lurker user add` and `delete`", "user add guest --password-stdin; user delete guest"},
		{"`lurker user passwd`", "user passwd bench --password-stdin"},
		{"`lurker user highlights`", "user highlights bench tea"},
		{"`lurker token create` and `revoke`", "token create bench brief --scope read; token revoke bench brief"},
		{"`lurker token edit`", "token edit bench bench --no-raw"},
		{"`lurker token stop` and `resume`", "token stop bench; token resume bench"},
		{"`lurker lockdown on` and `off`", "lockdown on " + loopback + "; lockdown off"},
		{"`lurker retention set` and `unset`", "retention set bench bench 100y; retention unset bench bench"},
		{"`lurker e2e on` and `off`", "e2e on bench bench " + quietChannel + "; e2e off bench bench " + quietChannel},
		{"`lurker network edit`", "network edit bench bench --realname Owl"},
		{"`lurker network add` and `remove`", "network add bench spare irc://" + loopback + ":" + t.networkPort + " --nick spare; network remove bench spare"},
		{"`lurker user pause` and `resume`", "user pause bench; user resume bench"},
	} {
		t.timeCommand(ctx, change[0], change[1])
	}
}

// timeChores times the commands whose work grows with history.
func (t *trial) timeChores(ctx context.Context) error {
	once := func(way access, name string, args ...string) error {
		return t.timeOnce(ctx, name, timed(func() error {
			_, err := way.run(args...)
			return err
		}))
	}
	if !t.wants("`lurker doctor`, `backup`, `restore`, `clear`") {
		return nil
	}
	backup := t.dataDir + "-backup"
	elsewhere := lurkerAccess(t.command().Path, &arena{dataDir: filepath.Join(t.dataDir+"-restored", "data")})
	return errors.Join(
		once(t.access, "`lurker doctor`", "doctor", "--listen", loopback+":"+t.httpPort),
		once(t.access, "`lurker backup`", "backup", backup),
		once(elsewhere, "`lurker restore`", "restore", backup),
		once(t.access, "`lurker clear`, the quiet channel", "clear", "bench", "bench/"+quietChannel),
		once(t.access, "`lurker clear`, a busy channel", "clear", "bench", "bench/"+busyChannel))
}
