package webui

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/a-h/templ"

	"lurker/internal/accounts"
)

const (
	agentsPath      = "/settings/agents"
	activityPerPage = 50
)

var agentsSection = Section{
	Path: agentsPath, Title: "Agent activity", Group: Agents,
	Page: func(r *Request) (templ.Component, error) {
		stopped, stoppedErr := r.Caller.AgentsStopped()
		waiting, waitingErr := r.Caller.Approvals()
		records, err := r.Caller.Activity(r.ID("before"), activityPerPage+1)
		return agentsPage(r, stopped, waiting, records), errors.Join(stoppedErr, waitingErr, err)
	},
	Actions: map[string]Action{
		"approve": func(r *Request) (string, error) {
			return "Approved. The outcome is in the list below.", r.Caller.AnswerApproval(r.Context(), r.ID("id"), true)
		},
		"deny": func(r *Request) (string, error) {
			return "Denied. Nothing was done.", r.Caller.AnswerApproval(r.Context(), r.ID("id"), false)
		},
		"stop": func(r *Request) (string, error) {
			return "All agents’ writes are stopped.", r.Caller.StopAgents(true)
		},
		"resume": func(r *Request) (string, error) { return "Agents can write again.", r.Caller.StopAgents(false) },
	},
}

var actionNames = map[string]string{
	"send_message": "message", "send_action": "action", "send_notice": "notice", "send_raw": "raw command",
	"join_channel": "join", "part_channel": "leave", "set_topic": "set the topic", "set_channel_modes": "change modes",
	"set_nick": "change your nick", "set_away": "set away or back", "set_nick_note": "replace the note", "set_relay_bot": "relay bot",
	"connect_network": "connect", "disconnect_network": "disconnect", "mark_read": "mark as read",
	"open_buffer": "open", "close_buffer": "close", "set_muted": "mute or unmute", "set_bookmark": "bookmark",
}

var stateLooks = map[accounts.WriteState]string{
	accounts.Done: "good", accounts.Pending: "warn", accounts.Failed: "bad", accounts.Blocked: "bad", accounts.Throttled: "bad",
}

func placeOf(record *accounts.Activity) string {
	switch {
	case record.Target != "":
		return spelledOut(record.Target) + " on " + record.Network
	case record.Network != "":
		return record.Network
	}
	return ""
}

// spelledOut shows the characters that would hide or reorder text, so that what the user approves is what they see.
func spelledOut(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && (!unicode.IsGraphic(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)) {
			fmt.Fprintf(&out, "⟨U+%04X⟩", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
