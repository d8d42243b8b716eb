package webui

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/a-h/templ"

	"lurker/internal/fault"
)

// liveHeader marks the script's refresh of a page's live parts, which must not use up a form's notice.
const liveHeader = "Lurker-Live"

// Group is a heading of the Settings menu.
type Group uint8

// The groups, in their order.
const (
	Chat Group = iota
	Agents
	Account
	Admin // for admins only
)

func (g Group) String() string { return [...]string{"Chat", "Agents", "Account", "Admin"}[g] }

// Section is a page of Settings.
type Section struct {
	Path  string // a pattern under /settings/; a page below another's path is left out of the menu
	Title string
	Group Group
	// Page returns what stands under the title.
	Page func(*Request) (templ.Component, error)
	// Actions carry out the page's forms, by their names. Each returns a sentence that says what it did.
	Actions map[string]Action
	// Routes are further handlers for signed-in users, such as downloads, by pattern.
	Routes map[string]func(*Request) error
}

// Action carries out a [Form].
type Action func(*Request) (notice string, err error)

var sections = []Section{
	networksSection, newNetworkSection, editNetworkSection, notificationsSection, appearanceSection, encryptionSection,
	tokensSection, tokenSection, agentsSection,
	accountSection, historySection, bufferHistorySection,
	usersSection, lockdownSection,
}

func (s Section) inMenu(r *Request) bool {
	return strings.Count(s.Path, "/") == 2 && (s.Group != Admin || r.Caller.IsAdmin())
}

func (s Section) serve(r *Request) error {
	if s.Group == Admin && !r.Caller.IsAdmin() {
		return fault.New(fault.Forbidden, "this page is for admins")
	}
	if r.Method == http.MethodPost {
		action := s.Actions[r.PostFormValue("action")]
		if action == nil {
			return fault.Invalid("this page has no such form")
		}
		if notice, err := action(r); err != nil {
			r.Refuse(err)
		} else if r.Notice = notice; r.Secret == "" { // A reload must not send the form again.
			r.setCookie(noticeCookie, notice, time.Minute)
			return r.Redirect(cmp.Or(r.next, r.URL.RequestURI()))
		}
	} else if r.Notice = r.cookie(noticeCookie); r.Notice != "" && r.Header.Get(liveHeader) == "" {
		r.setCookie(noticeCookie, "", -time.Second)
	}
	content, err := s.Page(r)
	if err != nil {
		r.Refuse(err)
		content = templ.NopComponent
	}
	return r.Render(settingsPage(r, s, content))
}
