package webui_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

// scrollBy scrolls, and watches one row in every frame until nothing more loads. It returns how far that
// row ever was from where the scrolling put it.
const scrollBy = `(async () => {
	const log = document.querySelector("#log"), frame = () => new Promise(requestAnimationFrame);
	log.scrollTop += %d;
	const row = document.elementFromPoint(700, 400).closest(".row"), top = row.getBoundingClientRect().top;
	const {call} = await import(document.querySelector("link[href$='socket.js']").href);
	let drift = 0;
	for (let i = 0; i < 2; i++) {
		await frame();
		await call("page", {buffer: location.pathname.slice(3)});
		await frame();
		drift = Math.max(drift, Math.abs(row.getBoundingClientRect().top - top));
	}
	return drift;
})()`

func TestScrollbackIsEndlessSteadyAndBounded(t *testing.T) {
	t.Parallel()
	const lines = 1000
	irc := rig.NewServer(t, rig.ServerConfig{Caps: modernCaps})
	b := rig.Boot(t, irc.URL)
	irc.Send(prefixed(":otto PRIVMSG #tea :", numbered(1, lines))...)
	b.AwaitText("#tea", "line 1000")
	page := openChat(t, b)
	page.awaitInView(page.rowOf("line 1000"))

	travel := func(pixels int, until string) {
		t.Helper()
		for said := page.said(); !slices.Contains(said, until); {
			before := said
			rig.Eventually(t, "more rows on the way to "+until, func() bool {
				if drift := page.Eval(fmt.Sprintf(scrollBy, pixels)).Float(); drift > 1.5 {
					t.Fatalf("the text jumped by %.0f px", drift)
				}
				said = page.said()
				return !slices.Equal(said, before)
			})
			first, _ := strconv.Atoi(strings.TrimPrefix(said[0], "line "))
			rig.Equal(t, said, numbered(first, first+len(said)-1))
			rig.Equal(t, len(said) <= 500, true, "rows in the page:", len(said))
		}
	}
	travel(-2500, "line 1")
	irc.Send(":otto PRIVMSG #tea :line 1001")
	page.awaitBadge("#tea", "1 unread")
	travel(2500, "line 1001")
}

func TestAFloodLeavesTheReaderInPlace(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	irc.Send(prefixed(":otto PRIVMSG #tea :", numbered(1, 3000))...)
	page.awaitInView(page.rowOf("line 3000"))
	page.Press("PageUp")
	page.Await("#to-newest")
	top := fmt.Sprintf(`document.querySelector(%s).getBoundingClientRect().top`, browser.Quote(page.rowOf("line 2965")))
	before := page.Eval(top).Float()
	irc.Send(prefixed(":otto PRIVMSG #tea :", numbered(3001, 6000))...)
	page.awaitBadge("#tea", "3000 unread")
	page.AwaitJS(fmt.Sprintf("Math.abs(%s - %f) <= 1", top, before))
	page.Press("Escape")
	page.awaitInView(page.rowOf("line 6000"))
	page.awaitBadge("#tea", "")
}

func TestUnreadLine(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	page.visit("net")
	irc.Send(prefixed(":otto PRIVMSG #tea :", numbered(1, 300))...)
	page.awaitBadge("#tea", "300 unread")
	page.visit("#tea")
	page.ClickText("↑ 300 new")
	page.awaitInView(".unread-line")
	rig.Equal(t, page.Text(".lead:has(.unread-line) + .row .words"), "line 1")
	page.AwaitGone("#to-unread")
}

func TestDaysTimesAndFolds(t *testing.T) {
	t.Parallel()
	irc, b, page := scripted(t)
	irc.Send("@time=2024-03-01T14:59:00.000Z :otto PRIVMSG #tea :late", "@time=2024-03-01T15:01:00.000Z :otto PRIVMSG #tea :early",
		":ann JOIN #tea", ":bo JOIN #tea", ":pia QUIT :Ping timeout", ":otto PRIVMSG #tea :after")
	page.awaitSaid("after")
	page.TimeZone("Asia/Tokyo")
	page.Reload()
	rig.Equal(t, page.Text(page.rowOf("late")+" .when"), "23:59")
	rig.Equal(t, page.Text(page.rowOf("early")+" .when"), "00:01")
	rig.Equal(t, page.Texts(".day")[1:3], []string{"Friday, March 1, 2024", "Saturday, March 2, 2024"})

	page.AwaitNoText("Ping timeout")
	page.ClickText("ann, bo joined · pia quit")
	page.AwaitText("pia quit (Ping timeout)")

	settings := page.Tab(b.URL + "/settings/appearance")
	settings.Choose("[name=presence]", "hide")
	settings.Choose("[name=clock]", "h12")
	settings.ClickText("Save")
	page.AwaitJS(`/11:59\sPM/.test(document.querySelector("#rows").textContent)`)
	irc.Send(":cy JOIN #tea", ":otto PRIVMSG #tea :last")
	page.awaitSaid("last")
	rig.Equal(t, page.Texts(".presence, .fold"), nil)
}

func TestWhatIRCSendsStaysText(t *testing.T) {
	t.Parallel()
	const markup = `<img/src=x/onerror=alert(1)>"'&amp;`
	irc, _, page := scripted(t)
	irc.On("WHOIS", "311 wren "+markup+" u h * :"+markup, "318 wren "+markup+" :End")
	irc.On("LIST", "322 wren #"+markup+" 3 :"+markup, "323 wren :End")
	irc.Send(":"+markup+"!u@h JOIN #tea", ":otto TOPIC #tea :"+markup, ":otto KICK #tea pia :"+markup,
		":"+markup+"!u@h PRIVMSG #tea :wren "+markup, ":"+markup+"!u@h PRIVMSG wren :"+markup,
		`:otto PRIVMSG #tea :javascript:alert(1) https://a.example/"onclick="alert(1)`)
	page.awaitSaid("wren " + markup)
	page.AwaitTextIn("#topic", markup)
	page.AwaitTextIn("#rows", "kicked pia ("+markup+")")
	page.AwaitTextIn("#members", markup)
	page.AwaitTextIn("#networks", markup)
	page.Await(".words a")
	rig.Equal(t, page.Eval(`[...document.querySelectorAll(".words a")].map(a => a.href).join()`).String(), "https://a.example/")
	for _, command := range []string{"/whois " + markup, "/list", "/search " + markup, "/topic"} {
		page.enter(command)
		page.AwaitTextIn("#panel .body", markup)
		rig.Equal(t, page.Eval(`document.querySelectorAll("img").length`).Int(), 1, "only the logo, after", command)
		page.ClickText("Close the panel")
	}
	rig.Equal(t, page.Dialogs(), nil)
}

func TestAnIgnoredPersonIsNotSeenTyping(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	page.enter("/ignore otto")
	page.AwaitText("Ignoring otto")
	irc.Send("@+typing=active :otto!u@h TAGMSG #tea", "@+typing=active :pia!u@h TAGMSG #tea")
	page.AwaitTextIn("#typing", "pia")
	rig.Equal(t, page.Text("#typing"), "pia is typing…")
}

func TestEncryptedChannel(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	page.enter("/e2e on")
	page.Await("#locked")
	page.enter("between us")
	page.Await(page.rowOf("between us") + " .lock")
	rig.Omits(t, strings.Join(irc.Seen(""), "\n"), "between us")
	irc.Send(":otto PRIVMSG #tea :in the open")
	page.AwaitTextIn(page.rowOf("in the open"), "not encrypted")
	page.enter("/e2e off")
	page.AwaitGone("#locked")
}

func TestAPageBehindANetsplitStaysSmall(t *testing.T) {
	t.Parallel()
	irc := rig.NewServer(t, rig.ServerConfig{Caps: modernCaps})
	b := rig.Boot(t, irc.URL)
	lines := []string{":otto PRIVMSG #tea :calm"}
	for i := range 1500 {
		lines = append(lines, fmt.Sprintf(":m%d!u@h JOIN #tea", i))
	}
	irc.Send(append(lines, ":otto PRIVMSG #tea :busy")...)
	b.AwaitText("#tea", "busy")
	page := openChat(t, b)
	page.awaitSaid("calm")
	rig.Equal(t, page.Eval(`document.querySelectorAll(".row").length < 100`).Bool(), true, "few rows")
	page.ClickText("1500 joined")
	page.ClickText("1420 more")
	page.AwaitTextIn(".target", "m40 joined")
	page.awaitInView(".target")
	page.AwaitText("1380 more")

	settings := page.Tab(b.URL + "/settings/appearance")
	settings.Choose("[name=presence]", "show")
	settings.ClickText("Save")
	page.AwaitJS(`document.documentElement.dataset.presence === "show" && document.querySelector(".target") !== null`)
	rig.Equal(t, page.Eval(`document.querySelectorAll(".row").length <= 400 && !document.querySelector("[data-omitted]")`).Bool(), true, "each row, a page at a time")
}
