package logfile_test

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lurker/internal/rig"
)

// sample is a log of #tea on the network "home", and the lines in it. Local times are Berlin's.
type sample struct {
	format, path, text string
	want               []string
}

var samples = []sample{
	{"znc", "users/ada/networks/home/moddata/log/#tea/2026-03-04.log", `[09:15:02] *** Joins: otto (o@host.test) ottos
[09:15:09] <otto> café is ` + "\x02on\x02" + `
[09:15:09] <wren> good
[09:15:20] * pia waves
[09:15:30] -pia- back soon
[09:15:31] *** pia is now known as pia2
[09:15:32] *** otto sets mode: +o pia2
[09:15:33] *** otto changes topic to 'it's tea'
[09:15:34] *** pia2 was kicked by otto (out (now))
[09:15:35] *** Parts: una (u@host.test) ()
[09:16:00] *** Quits: otto (o@host.test) (bye)
`, []string{
		"03-04 08:15:02 #tea otto!o@host.test joined as ottos",
		"03-04 08:15:09 #tea otto message café is \x02on\x02",
		"03-04 08:15:09 #tea wren message good [self]",
		"03-04 08:15:20 #tea pia action waves",
		"03-04 08:15:30 #tea pia notice back soon",
		"03-04 08:15:31 #tea pia is now pia2",
		"03-04 08:15:32 #tea otto set mode +o pia2",
		"03-04 08:15:33 #tea otto set the topic: it's tea",
		"03-04 08:15:34 #tea otto kicked pia2 (out (now))",
		"03-04 08:15:35 #tea una!u@host.test left",
		"03-04 08:16:00 #tea otto!o@host.test quit (bye)",
	}},
	{"soju", "logs/ada/home/#tea/2026-03-04.log", `[09:15:09] <otto> café is on
[09:15:30] -pia- back soon
[09:16:00] *** Parts: otto (o@host.test) ()
`, []string{
		"03-04 08:15:09 #tea otto message café is on",
		"03-04 08:15:30 #tea pia notice back soon",
		"03-04 08:16:00 #tea otto!o@host.test left",
	}},
	{"weechat", "logs/irc.home.#tea.weechatlog", tabs(`2026-03-04 09:15:00⇥⇥****  Beginning of log  ****
2026-03-04 09:15:02⇥-->⇥otto [ottos] (Otto (away)) (o@host.test) has joined #tea
2026-03-04 09:15:09⇥@otto⇥café is⇥on
2026-03-04 08:15:20.123456Z⇥ *⇥pia waves
2026-03-04 08:15:30.000000Z⇥--⇥Notice(pia) -> #tea: back soon
2026-03-04 08:15:31.000000Z⇥--⇥You are now known as robin
2026-03-04 08:15:32.000000Z⇥robin⇥mine
2026-03-04 08:15:33.000000Z⇥--⇥Mode #tea [+v pia] by otto
2026-03-04 08:15:34.000000Z⇥--⇥otto has changed topic for #tea from "old" to "new"
2026-03-04 08:15:35.000000Z⇥<--⇥otto has kicked pia (out)
2026-03-04 08:15:36.000000Z⇥-->⇥una (u@host.test) hat den Kanal #tea betreten
2026-03-04 08:15:37.000000Z⇥--⇥MSG(NickServ): identify made-up-pw
2026-03-04 08:16:00.000000Z⇥<--⇥otto (o@host.test) has quit (bye)
`), []string{
		"03-04 08:15:02 #tea otto!o@host.test joined as ottos",
		"03-04 08:15:09 #tea otto message café is\ton",
		"03-04 08:15:20.123 #tea pia action waves",
		"03-04 08:15:30 #tea pia notice back soon",
		"03-04 08:15:31 #tea wren is now robin",
		"03-04 08:15:32 #tea robin message mine [self]",
		"03-04 08:15:33 #tea otto set mode +v pia",
		"03-04 08:15:34 #tea otto set the topic: new",
		"03-04 08:15:35 #tea otto kicked pia (out)",
		"03-04 08:15:36 #tea una joined",
		"03-04 08:15:37 NickServ robin message identify " + masked + " [self]",
		"03-04 08:16:00 #tea otto!o@host.test quit (bye)",
	}},
	{"irssi", "irclogs/home/#tea.log", `--- Log opened Wed Mar 04 23:58:10 2026
23:58 -!- otto [o@host.test] has joined #tea
23:59 < otto> café is on
23:59 <@pia:bridge.test> from afar
--- Day changed Thu Mar 05 2026
00:01  * pia waves
00:02 -pia:@#tea- ops only
00:02 -una(u@host.test)- for you alone
00:03 [msg(nickserv)] identify made-up-pw
00:04 -!- mode/#tea [+o pia] by otto
00:04 -!- pia was kicked from #tea by otto [out]
--- Log closed Thu Mar 05 00:05:00 2026
--- Log opened Mo Okt 05 10:00:00 2026
10:00:30 -!- otto [o@host.test] has quit [bye]
`, []string{
		"03-04 22:58:00 #tea otto!o@host.test joined [toTheMinute]",
		"03-04 22:59:00 #tea otto message café is on [toTheMinute]",
		"03-04 22:59:00 #tea pia:bridge.test message from afar [toTheMinute]",
		"03-04 23:01:00 #tea pia action waves [toTheMinute]",
		"03-04 23:02:00 @#tea pia notice ops only [toTheMinute]",
		"03-04 23:02:00 una una!u@host.test notice for you alone [direct toTheMinute]",
		"03-04 23:03:00 nickserv wren message identify " + masked + " [self toTheMinute]",
		"03-04 23:04:00 #tea otto set mode +o pia [toTheMinute]",
		"03-04 23:04:00 #tea otto kicked pia (out) [toTheMinute]",
		"10-05 08:00:30 #tea otto!o@host.test quit (bye)",
	}},
	{"hexchat", "logs/home/#tea.log", tabs(`**** BEGIN LOGGING AT Wed Dec 31 09:15:00 2025

Dec 31 09:15:02 *⇥otto (o@host.test) has joined
Dec 31 09:15:09 <otto>⇥café is on
Jan 01 09:15:20 *⇥pia waves
Jan 01 09:15:21 -pia/#tea-⇥back soon
Jan 01 09:15:22 >NickServ<⇥identify made-up-pw
Jan 01 09:15:23 -NickServ-⇥Welcome
Jan 01 09:15:24 *⇥otto gives voice to pia
Jan 01 09:15:25 *⇥You have been kicked from #tea by otto (out)
Jan 01 09:16:00 *⇥otto has quit (bye)
**** ENDING LOGGING AT Thu Jan  1 09:17:00 2026
`), []string{
		"2025-12-31 08:15:02 #tea otto!o@host.test joined",
		"2025-12-31 08:15:09 #tea otto message café is on",
		"01-01 08:15:20 #tea pia action waves",
		"01-01 08:15:21 #tea pia notice back soon",
		"01-01 08:15:22 NickServ wren message identify " + masked + " [self]",
		"01-01 08:15:23 NickServ NickServ notice Welcome [direct]",
		"01-01 08:15:24 #tea otto set mode +v pia",
		"01-01 08:15:25 #tea otto kicked wren (out)",
		"01-01 08:16:00 #tea otto quit (bye)",
	}},
	{"thelounge", "logs/ada/home-f1a-1b2c-4d3e-8f40-123456789abc/#tea.log", `[2026-03-04T09:15:02.000Z] *** otto (o@host.test) joined
[2026-03-04T09:15:09.250Z] <@otto> café is on
[2026-03-04T09:15:09.250Z] | and hot
[2026-03-04T09:15:20.000Z] * pia waves
[2026-03-04T09:15:21.000Z] *** pia changed nick to pia2
[2026-03-04T09:15:22.000Z] *** pia2 changed host to 'p@new.test'
[2026-03-04T09:16:00.000Z] *** otto (o@host.test) quit (bye)
`, []string{
		"03-04 09:15:02 #tea otto!o@host.test joined",
		"03-04 09:15:09.25 #tea otto message café is on",
		"03-04 09:15:09.25 #tea otto message and hot",
		"03-04 09:15:20 #tea pia action waves",
		"03-04 09:15:21 #tea pia is now pia2",
		"03-04 09:15:22 #tea pia2 changed host to p@new.test",
		"03-04 09:16:00 #tea otto!o@host.test quit (bye)",
	}},
}

func tabs(text string) string { return strings.ReplaceAll(text, "⇥", "\t") }

func TestTextFormatsAtEveryLevel(t *testing.T) {
	for _, s := range samples {
		root := rig.Folder(t, s.path, s.text)
		for path := filepath.Join(root, s.path); strings.HasPrefix(path, root); path = filepath.Dir(path) {
			got := mustRead(t, s.format, path)
			rig.Equal(t, got.lines, s.want, path)
			rig.Equal(t, got.skipped, nil, path)
			rig.Equal(t, strings.TrimPrefix(strings.Join(got.networks, " "), "ada/"), "home", path)
		}
	}
}

func TestLayouts(t *testing.T) {
	const znc, weechat = "[09:15:09] <Ot|to> hi\n", "2026-03-04 09:15:09\tOt|to\thi\n"
	const irssi = "--- Log opened Wed Mar 04 09:00:00 2026\n09:15:09 <Ot|to> hi\n"
	for _, c := range []struct{ format, path, text, network, target string }{
		{"znc", "moddata/log/ada/home/#tea/2026-03-04.log", znc, "ada/home", "#tea"},
		{"znc", "users/ada/moddata/log/home/ot|to/2026-03-04.log", znc, "ada/home", "Ot|to"},
		{"znc", "moddata/log/ada_home_#a_b_20260304.log", znc, "ada/home", "#a_b"},
		{"weechat", "irc.irc.home.test.#node.js.weechatlog", weechat, "irc.home.test", "#node.js"},
		{"weechat", "irc.home.test.ot|to.weechatlog.1", weechat, "home.test", "Ot|to"},
		{"weechat", "irc/home/2026/03/#tea.weechatlog", weechat, "home", "#tea"},
		{"irssi", "home/ot_to.log", irssi, "home", "Ot|to"},
		{"irssi", "home/2026/#tea.2026-03-04.log", irssi, "home", "#tea"},
	} {
		got := mustRead(t, c.format, rig.Folder(t, c.path, c.text))
		rig.Equal(t, got.networks, []string{c.network}, c.path)
		rig.Contains(t, fmt.Sprint(got.lines), "08:15:09 "+c.target+" Ot|to message hi")
	}
}

func makeDatabase(t *testing.T, path, script string) {
	t.Helper()
	rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	db, err := sql.Open("sqlite3", path+"?_journal_mode=WAL")
	rig.Check(t, err)
	_, err = db.Exec(script)
	rig.Check(t, err)
	rig.Check(t, db.Close())
}

func TestTheLoungeDatabase(t *testing.T) {
	root := rig.Folder(t, "users/ada.json", `{"networks":[{"uuid":"u-1","name":"My Home","password":"made-up-pw"}]}`)
	makeDatabase(t, filepath.Join(root, "logs/ada.sqlite3"), `CREATE TABLE messages (network, channel, time INTEGER, type, msg);
		INSERT INTO messages VALUES
		('u-1', '#tea', 1772615702000, 'join', '{"from":{"nick":"otto"},"hostmask":"o@host.test"}'),
		('u-1', '#tea', 1772615709000, 'message', '{"from":{"mode":"@","nick":"otto"},"text":"one\ntwo","self":false}'),
		('u-1', 'otto', 1772615710000, 'action', '{"from":{"nick":"robin"},"text":"nods","self":true}'),
		('u-1', '#tea', 1772615720000, 'nick', '{"from":{"nick":"otto"},"new_nick":"otto2"}'),
		('u-1', '#tea', 1772615721000, 'kick', '{"from":{"nick":"otto2"},"target":{"nick":"pia"},"text":"out"}'),
		('u-1', '#tea', 1772615722000, 'message', '{"from":')`)
	got := mustRead(t, "thelounge", root)
	rig.Equal(t, got.networks, []string{"ada/my-home"})
	rig.Equal(t, got.lines, []string{
		"03-04 09:15:02 #tea otto!o@host.test joined",
		"03-04 09:15:09 #tea otto message one",
		"03-04 09:15:09 #tea otto message two",
		"03-04 09:15:10 otto robin action nods [self]",
		"03-04 09:15:20 #tea otto is now otto2",
		"03-04 09:15:21 #tea otto2 kicked pia (out)",
	})
	rig.Equal(t, got.skipped, []string{"ada.sqlite3:6 it is cut off or malformed"})
	beside, _ := filepath.Glob(filepath.Join(root, "logs/*"))
	rig.Equal(t, len(beside), 1, "files beside the database:", beside)
}

func TestSojuDatabase(t *testing.T) {
	path := filepath.Join(t.TempDir(), "soju #1?.db")
	made := filepath.Join(t.TempDir(), "soju.db")
	makeDatabase(t, made, `CREATE TABLE User (id INTEGER PRIMARY KEY, username);
		CREATE TABLE Network (id INTEGER PRIMARY KEY, name, user, addr);
		CREATE TABLE MessageTarget (id INTEGER PRIMARY KEY, network, target);
		CREATE TABLE Message (id INTEGER PRIMARY KEY, target, raw, time TEXT, sender, text);
		INSERT INTO User VALUES (1, 'ada');
		INSERT INTO Network VALUES (1, 'home', 1, 'home.test'), (2, NULL, 1, 'work.test');
		INSERT INTO MessageTarget VALUES (1, 1, '#tea'), (2, 2, 'pia');
		INSERT INTO Message (target, time, raw) VALUES
		(1, '2026-03-04T09:15:02.000Z', '@time=2026-03-04T09:15:02.000Z :otto!o@host.test JOIN #tea'),
		(1, '2026-03-04T09:15:09.000Z', '@msgid=m1 :otto!o@host.test PRIVMSG #tea :kettle is on'),
		(2, '2026-03-04T09:15:20.000Z', ':pia PRIVMSG wren :' || char(1) || 'ACTION waves' || char(1)),
		(1, '2026-03-04T09:15:21.000Z', '@+draft/reply=m1;+draft/react=☕ :pia TAGMSG #tea'),
		(1, '2026-03-04T09:16:00.000Z', ':otto!o@host.test QUIT :bye')`)
	rig.Check(t, os.Rename(made, path))
	got := mustRead(t, "soju", path)
	rig.Equal(t, got.networks, []string{"ada/home", "ada/work.test"})
	rig.Equal(t, got.lines, []string{
		"03-04 09:15:02 #tea otto!o@host.test joined",
		"03-04 09:15:09 #tea otto!o@host.test message kettle is on id=m1",
		"03-04 09:15:20 pia pia action waves [direct]",
		"03-04 09:15:21 #tea pia reacted with ☕",
		"03-04 09:16:00 #tea otto!o@host.test quit (bye)",
	})
}

// zipped returns a zip of files, given as name, content, name, content.
func zipped(t *testing.T, files ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i := 0; i < len(files); i += 2 {
		file, err := archive.Create(files[i])
		rig.Check(t, err)
		fmt.Fprint(file, files[i+1])
	}
	rig.Check(t, archive.Close())
	return out.String()
}

func TestOriginalArchive(t *testing.T) {
	got := mustRead(t, "lurker", rig.Folder(t, "lurker-export-ada-20260305.lurk", zipped(t,
		"manifest.json", `{"export_format_version":2,"sections":["data","messages"]}`,
		"data.json", `{"networks":[{"id":7,"name":"My Home","host":"home.test","port":6697,"tls":1,"nick":"robin","server_password":"made-up-pw"}],
			"buffers":[{"network_id":7,"target":"#tea","autojoin":1,"key":"made-up-pw"},{"network_id":7,"target":"#left","autojoin":0}],
			"user_relay_bots":[{"network_id":7,"nick":"bridge","pattern":"{nick}: {message}"}],
			"user_nick_notes":[{"network_id":7,"nick":"otto","note":"likes oolong","updated_at":"2026-03-01 10:00:00"}]}`,
		"bookmarks.json", `[{"message_id":2}]`,
		"messages.ndjson", `{"id":1,"network_id":7,"target":"#tea","time":"2026-03-04T09:15:09.000Z","type":"message","nick":"robin","text":"one\ntwo","self":1,"extra":null}
{"id":2,"network_id":7,"target":"#tea","time":"2026-03-04T09:15:20.000Z","type":"action","nick":"pia","text":"waves","userhost":"pia!p@host.test"}
{"id":3,"network_id":7,"target":"#tea","time":"2026-03-04T09:16:00.000Z","type":"nick","nick":"otto","text":null,"extra":"{\"newNick\":\"otto2\"}"}
{"id":4,"network_id":7,"target":"#tea","time":"2026-03-04T09:16:01.000Z","type":"notice","nick":"otto","text":"a copy","mirrored":1}
{"id":5,"network_id":7,"target":":server:7","time":"2026-03-04T09:16:02.000Z","type":"motd","text":"welcome"}
`)))
	rig.Equal(t, got.lines, []string{
		"03-04 09:15:09 #tea robin message one [self]",
		"03-04 09:15:09 #tea robin message two [self]",
		"03-04 09:15:20 #tea pia!p@host.test action waves [bookmarked]",
		"03-04 09:16:00 #tea otto is now otto2",
	})
	rig.Equal(t, len(got.skipped), 1)
	account := fmt.Sprintf("%+v", got.account)
	rig.Contains(t, account, "Name:My-Home URL:ircs://home.test:6697 Nick:robin", "Note:likes oolong NoteTime:2026-03-01 10:00",
		"Channels:[#tea]", "Relay:true RelayPattern:{nick}: {message}")
	rig.Omits(t, account, "made-up-pw")
}
