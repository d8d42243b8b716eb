package e2e

import (
	"strings"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

func openAsAda(t *testing.T, url string) *browser.Page {
	t.Helper()
	page := browser.Open(t, url)
	page.Fill("[name=name]", "ada")
	page.Fill("[name=password]", rig.Password)
	page.Press("Enter")
	return page
}

// openTea opens the chat view at #tea, and returns a way to type a line there.
func openTea(t *testing.T, b *rig.Bouncer) (page *browser.Page, enter func(line string)) {
	t.Helper()
	page = openAsAda(t, b.URL)
	page.ClickTextIn("#networks", "#tea")
	page.AwaitTextIn("#header", "#tea")
	return page, func(line string) {
		page.Fill("#entry", line)
		page.Press("Enter")
	}
}

func TestEncryptionInTheChatView(t *testing.T) {
	t.Parallel()
	ircd := rig.NgIRCd(t)
	kit := rig.Connect(t, ircd.Addr, "kit")
	kit.Do("JOIN #tea")
	b := rig.Boot(t, ircd.URL)
	otto := addConfidant(b.Product, ircd.URL, "otto", "#tea", "auto-accept")
	b.AwaitMembers("#tea", "kit+o otto wren")
	page, enter := openTea(t, b)

	enter("/e2e on")
	page.Await("#locked")
	enter("oolong at dawn")
	page.AwaitTextIn("#rows", "/e2e accept #tea otto")
	page.AwaitText("Keys that wait for your decision: 1")
	enter("/e2e accept otto")
	page.AwaitNoText("Keys that wait")
	otto.AwaitText("#tea", "oolong at dawn")
	otto.say("oolong it is")
	page.AwaitJS(`document.querySelectorAll("#rows .lock").length == 2`)
	kit.Send("PRIVMSG #tea :what?")
	page.AwaitTextIn("#rows", "not encrypted")

	for line, refusal := range map[string]string{
		"/me pours oolong": "an action cannot be", "/notice #TEA oolong": "a NOTICE cannot be",
		"/msg kit,#tea oolong": "the channel alone", "/quote PRIVMSG #tea :oolong": "a raw line would not be",
	} {
		enter(line)
		page.AwaitText(refusal)
	}
	enter("/e2e off")
	page.AwaitGone("#locked")
	enter("plain")
	kit.Await(":wren PRIVMSG #tea :plain")
	rig.Omits(t, strings.Join(kit.Seen(""), "\n"), "oolong")
}

func TestEncryptionPage(t *testing.T) {
	t.Parallel()
	ircd := rig.NgIRCd(t)
	b := rig.Boot(t, ircd.URL)
	otto := addConfidant(b.Product, ircd.URL, "otto", "#tea", "auto-accept")
	b.AwaitMembers("#tea", "otto wren+o")
	words := func(c confidant) string { return strings.Join(strings.Fields(c.e2e("fingerprint"))[1:7], " ") }
	wren := confidant{b.Network, b.Product, "ada"}

	page := openAsAda(t, b.URL+"/settings/encryption")
	page.AwaitText(words(wren))
	page.Fill("[name=channel]", "tea")
	page.ClickText("Encrypt")
	page.AwaitTextIn("[role=alert]", "Only channels")
	page.Fill("[name=channel]", "#tea")
	page.ClickText("Encrypt")
	page.AwaitText("Nobody can read you yet")

	wren.say("oolong")
	page.AwaitTextIn(".readers", "asks to read you")
	page.AwaitTextIn(".readers", words(otto))
	page.ClickText("Accept")
	otto.AwaitText("#tea", "oolong")
	page.AwaitTextIn(".readers", "can read you")

	// Otto sets lurker up anew, at the same address.
	b.Run("user", "delete", "otto")
	b.AwaitMembers("#tea", "wren+o")
	otto = addConfidant(b.Product, ircd.URL, "otto", "#tea")
	b.AwaitMembers("#tea", "otto wren+o")
	wren.say("sencha")
	page.AwaitTextIn(".changes", words(otto))
	page.CheckAccessibility()
	page.Phone()
	page.CheckFits()
	page.ClickText("Trust the change")
	page.AwaitTextIn(".peers", words(otto))
	page.AwaitText("Nobody can read you yet")

	page.ClickText("Revoke")
	page.AwaitTextIn(".peers", "revoked")
	rig.Equal(t, otto.heard(), nil)
	page.ClickText("Switch off")
	page.AwaitTextIn("[role=status]", "Encryption is off")
	wren.say("plain")
	otto.AwaitText("#tea", "plain").Want(`{"unencrypted":true}`)
}
