package irctext

import (
	"slices"
	"strings"

	"gopkg.in/irc.v4"
)

// Masked stands where a password was.
const Masked = "********"

var (
	// Almost anything said to an account service can hold a password, a mistyped command included.
	accountServices = []string{"nickserv", "ns", "authserv", "userserv"}
	harmless        = []string{"help", "info", "list", "status", "acc", "access", "alist", "ajoin", "cert", "glist",
		"listchans", "logout", "taxonomy", "whoami", "whois", "showcommands", "op", "deop", "voice", "devoice",
		"invite", "ban", "unban", "kick", "chanlev"}
	// To other services, only these commands do.
	sensitive = []string{"identify", "id", "register", "login", "auth", "oper", "pass", "password", "passwd",
		"setpass", "resetpass", "newpass", "ghost", "recover", "regain", "release", "drop", "group", "verify", "confirm",
		"mlock"} // which can set a key
	// On most networks these may be people.
	serviceAliases = []string{"cs", "os", "hs", "ms", "bs", "q", "x", "x3"}
)

func serviceName(target string) string {
	name, _, _ := strings.Cut(strings.ToLower(target), "@")
	return name
}

// IsBouncerService reports whether a target is a module of ZNC, or soju's service.
func IsBouncerService(target string) bool {
	return len(target) > 1 && target[0] == '*' && !strings.ContainsAny(target, "#&") || strings.EqualFold(target, "BouncerServ")
}

// IsService reports whether a target names a service of the network, or of a bouncer on the way, by their customary nicks.
func IsService(target string) bool {
	name := serviceName(target)
	return IsBouncerService(target) || !strings.ContainsAny(name, "#&") &&
		(strings.HasSuffix(name, "serv") || slices.Contains(accountServices, name) || slices.Contains(serviceAliases, name))
}

// Redact returns a message to target without any password in it, and the words that it took out.
func Redact(target, text string) (redacted string, secrets []string) {
	if !IsService(target) {
		return text, nil
	}
	words := strings.Fields(text)
	among := func(list []string) func(string) bool {
		return func(word string) bool { return slices.Contains(list, strings.ToLower(Strip(word))) }
	}
	// The command may come after a subcommand and a channel, as in "SET #tea PASSWORD …".
	kept := slices.IndexFunc(words[:min(3, len(words))], among(sensitive)) + 1
	if name := serviceName(target); len(words) > 0 && among(harmless)(words[0]) {
		return text, nil
	} else if IsBouncerService(target) { // They hold the passwords of every network, under any command.
		kept = min(1, len(words))
	} else if slices.Contains(accountServices, name) || strings.Contains(target, "@") {
		if kept != 1 && (len(words) == 0 || !strings.EqualFold(words[0], "set")) {
			kept = 0 // An unknown first word may be the password itself.
		} else if kept != 1 {
			kept = min(2, len(words))
		}
	} else if kept == 0 {
		return text, nil
	}
	if kept == len(words) {
		return text, nil
	}
	return strings.Join(append(words[:kept:kept], Masked), " "), words[kept:]
}

// RedactLine is [Redact] for any outgoing line.
func RedactLine(line *irc.Message) (redacted *irc.Message, secrets []string) {
	redacted = line.Copy()
	switch command := line.Command; {
	case command == "PASS" || command == "OPER" || command == "AUTHENTICATE" || command == "REGISTER" || command == "IDENTIFY":
		redacted.Params, secrets = []string{Masked}, line.Params
	case IsService(command):
		text, secrets := Redact(command, strings.Join(line.Params, " "))
		redacted.Params = []string{text}
		return redacted, secrets
	case (command == "PRIVMSG" || command == "NOTICE" || command == "SQUERY") && len(line.Params) > 1:
		for target := range strings.SplitSeq(line.Params[0], ",") {
			if text, secrets := Redact(target, strings.Join(line.Params[1:], " ")); secrets != nil {
				redacted.Params = []string{line.Params[0], text}
				return redacted, secrets
			}
		}
	}
	return redacted, secrets
}
