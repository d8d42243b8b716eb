package irctext

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lurker/internal/rig"
	"lurker/internal/rig/property"
)

func TestRedact(t *testing.T) {
	for _, c := range [][3]string{
		{"NickServ", "IDENTIFY wren pw", "IDENTIFY " + Masked},
		{"NickServ", "SET PASSWORD pw", "SET PASSWORD " + Masked},
		{"NickServ", "identfy pw", Masked},
		{"NickServ", "pw", Masked},
		{"ChanServ", "SET #tea PASSWORD pw", "SET #tea PASSWORD " + Masked},
		{"NickServ", "INFO otto", "INFO otto"},
		{"NickServ", "HELP IDENTIFY", "HELP IDENTIFY"},
		{"NickServ", "IDENTIFY", "IDENTIFY"},
		{"ChanServ", "OP #tea", "OP #tea"},
		{"Q", "AUTH wren pw", "AUTH " + Masked},
		{"Q@CServe.test", "AUHT wren pw", Masked},
		{"ChanServ", "SET #tea MLOCK +ntk pw", "SET #tea MLOCK " + Masked},
		{"*sasl", "Set wren pw", "Set " + Masked},
		{"BouncerServ", "network update -pass pw", "network " + Masked},
		{"*status", "ListNetworks", "ListNetworks"},
		{"*#tea", "set the table", "set the table"},
		{"q", "lunch at noon?", "lunch at noon?"},
		{"otto", "identify this leaf", "identify this leaf"},
		{"#nickserv", "identify this leaf", "identify this leaf"},
	} {
		got, _ := Redact(c[0], c[1])
		rig.Equal(t, got, c[2], c[0], c[1])
	}
}

func TestNoSpellingOfALoginKeepsItsPassword(t *testing.T) {
	forms := rapid.SampledFrom([]string{
		"PASS %", "PASS :%", "OPER wren %", "AUTHENTICATE %", "REGISTER * * %", "NS IDENTIFY %", "NICKSERV :IDENTIFY wren %",
		"CS IDENTIFY #tea %", "PRIVMSG NickServ :IDENTIFY %", "PRIVMSG NickServ IDENTIFY %", "NOTICE NickServ :%",
		"PRIVMSG NickServ@services.test :id wren %", "PRIVMSG otto,NickServ :IDENTIFY %", "SQUERY NickServ :IDENTIFY %",
		"PRIVMSG NickServ :REGISTER % wren@example.invalid", "PRIVMSG NickServ :SET PASSWORD %", "PRIVMSG NickServ :\x02GHOST\x02 wren %",
		"PRIVMSG Q@CServe.test :AUTH wren %", "PRIVMSG X@channels.test :LOGIN wren %", "PRIVMSG AuthServ :AUTH wren %",
		"PRIVMSG ChanServ :REGISTER #tea % green", "PRIVMSG OperServ :IDENTIFY %", "@+a=b PRIVMSG NickServ :IDENTIFY %",
	})
	property.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[0-9é][!-~]{5,20}`).Draw(t, "password")
		recase := rapid.SampledFrom([]func(string) string{strings.ToLower, strings.ToUpper, strings.Clone}).Draw(t, "case")
		spaces := rapid.StringMatching(` {1,3}`).Draw(t, "spaces")
		text := strings.Replace(strings.ReplaceAll(recase(forms.Draw(t, "form")), " ", spaces), "%", password, 1)
		line, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		redacted, secrets := RedactLine(line)
		if strings.Contains(redacted.String(), password) || !slices.Contains(secrets, password) {
			t.Fatalf("%q became %q, with the secrets %q", text, redacted, secrets)
		}
		if !strings.Contains(line.String(), password) {
			t.Fatal("the line to be sent has lost its password")
		}
	})
}
