package webui

import (
	"cmp"
	"slices"

	"github.com/a-h/templ"

	"lurker/bouncer"
	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

// option is a choice of how the client looks or acts. The style sheets and the script read it from an
// attribute of the root element.
type option struct {
	name, label string
	choices     []Choice // the first is the default
}

var presenceOption = option{"presence", "Joins and parts", []Choice{{"fold", "Fold them"}, {"show", "Show each"}, {"hide", "Hide them"}}}

var options = []option{
	{"theme", "Theme", []Choice{{"auto", "As the device"}, {"light", "Light"}, {"dark", "Dark"}}},
	{"size", "Text size", []Choice{{"medium", "Medium"}, {"small", "Small"}, {"large", "Large"}}},
	{"font", "Font of messages", []Choice{{"sans", "Proportional"}, {"mono", "Monospaced"}}},
	{"clock", "Clock", []Choice{{"h23", "24 hours"}, {"h12", "12 hours"}}},
	presenceOption,
	{"typing", "Typing notices", []Choice{{"on", "Send them"}, {"off", "Send none"}}},
}

var appearanceSection = Section{
	Path: "/settings/appearance", Title: "Appearance",
	Page:    func(r *Request) (templ.Component, error) { return appearancePage(r), nil },
	Actions: map[string]Action{"save": saveAppearance},
}

func (o option) of(c *bouncer.Caller) string {
	if c == nil {
		return o.choices[0].Value
	}
	return cmp.Or(c.Account().Preferences.Browser[o.name], o.choices[0].Value)
}

func shownTypes(c *bouncer.Caller) history.Types {
	if presenceOption.of(c) == "hide" {
		return history.AnyType &^ history.Presence
	}
	return history.AnyType
}

func appearanceOf(c *bouncer.Caller) templ.Attributes {
	attributes := templ.Attributes{}
	for _, o := range options {
		attributes["data-"+o.name] = o.of(c)
	}
	return attributes
}

func saveAppearance(r *Request) (string, error) {
	chosen := map[string]string{}
	for _, o := range options {
		if chosen[o.name] = r.Text(o.name); !slices.ContainsFunc(o.choices, func(c Choice) bool { return c.Value == chosen[o.name] }) {
			return "", fault.Invalid("%q is not a choice for %s", chosen[o.name], o.name)
		}
	}
	return "Saved.", r.Caller.ChangePreferences(func(p *accounts.Preferences) { p.Browser = chosen })
}
