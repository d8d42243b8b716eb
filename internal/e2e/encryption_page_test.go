package e2e

import (
	"strings"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

func TestEncryptionPage(t *testing.T) {
	t.Parallel()
	ircd := rig.NgIRCd(t)
	b := rig.Boot(t, ircd.URL)
	otto := addConfidant(b.Product, ircd.URL, "otto", "#tea", "auto-accept")
	b.AwaitMembers("#tea", "otto wren+o")
	words := func(c confidant) string { return strings.Join(strings.Fields(c.e2e("fingerprint"))[1:7], " ") }
	wren := confidant{b.Network, b.Product, "ada"}

	page := browser.Open(t, b.URL+"/settings/encryption")
	page.Fill("[name=name]", "ada")
	page.Fill("[name=password]", rig.Password)
	page.Press("Enter")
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
