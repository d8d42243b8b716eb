package webui_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

// These tests change something under a tab that is in the middle of something else.

// onCall runs a script, with the socket as this, in place of the next call that holds a text. It may use send().
func (p tab) onCall(text, script string) {
	p.t.Helper()
	p.Eval(`{
		const usual = WebSocket.prototype.send;
		WebSocket.prototype.send = function (call) {
			const send = () => usual.call(this, call);
			if (!call.includes(` + browser.Quote(text) + `)) return send();
			WebSocket.prototype.send = usual;
			` + script + `;
		};
	}; 0`)
}

// sleep cuts the tab off until wake is called.
func (p tab) sleep() (wake func()) {
	p.t.Helper()
	p.onCall("ping", "window.Usual = WebSocket; WebSocket = class extends Usual { constructor(url) { super(url); this.close() } }; this.close()")
	p.Eval(`dispatchEvent(new Event("online"))`)
	p.AwaitText("The connection to lurker is lost")
	return func() {
		p.Eval(`WebSocket = Usual; 0`)
		p.AwaitNoText("The connection to lurker is lost")
	}
}

func TestNothingOfAChannelOutlastsIt(t *testing.T) {
	t.Parallel()
	irc, b, page := scripted(t)
	irc.Send(":otto TOPIC #tea :Oolong week")
	page.AwaitTextIn("#topic", "Oolong week")
	page.Eval(`new MutationObserver(() => window.mixed ||= document.querySelector("h1").textContent !== "#tea" && document.querySelector("#topic").textContent)
		.observe(document.querySelector("#header"), {childList: true, subtree: true})`)
	page.visit("net")
	rig.Equal(t, page.Eval(`window.mixed || ""`).String(), "", "the topic over another buffer")

	page.visit("#tea")
	page.AwaitTextIn("#members", "otto")
	page.ClickText("Details")
	page.Await("#panel")
	b.Run("network", "remove", "ada", "net")
	page.AwaitText("No networks yet")
	rig.Equal(t, page.Texts("aside"), nil)
}

func TestWhatCameDuringASleepIsMarked(t *testing.T) {
	t.Parallel()
	irc, b, page := scripted(t)
	wake := page.sleep()
	irc.Send(prefixed(":otto PRIVMSG #tea :", numbered(1, 150))...)
	b.AwaitText("#tea", "line 150")
	wake()
	page.ClickText("↑ 150 new")
	page.awaitInView(".unread-line")
	rig.Equal(t, page.Text(".lead:has(.unread-line) + .row .words"), "line 1")
}

func TestWhatWasSeenStaysRead(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	irc.Send(":pia PRIVMSG wren :psst")
	page.awaitBadge("pia", "1 for you")
	// The user leaves as the second line shows, right behind the first.
	page.Eval(`new MutationObserver((_, observer) => {
		if (!document.querySelector("#rows").textContent.includes("second")) return;
		observer.disconnect();
		` + entryOf("pia") + `.click();
	}).observe(document.querySelector("#rows"), {childList: true})`)
	irc.Send(":otto PRIVMSG #tea :first")
	page.awaitSaid("first")
	irc.Send(":otto PRIVMSG #tea :second")
	page.awaitShown("pia")
	page.awaitBadge("#tea", "")
}

func TestAPanelLeavesTheReaderInPlace(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	irc.Send(prefixed(":otto PRIVMSG #tea :"+strings.Repeat("a long ", 12), numbered(1, 90))...)
	page.AwaitTextIn("#rows", "line 90")
	page.Press("PageUp")
	page.AwaitText("History starts here.")
	page.Eval(`window.row = document.elementFromPoint(700, 400).closest(".row"); window.height = row.offsetHeight`)
	page.ClickText("Details")
	page.AwaitJS(`row.offsetHeight > height && Math.abs(row.getBoundingClientRect().top - 400) < 100`)
}

func TestAJumpOutlastsABrokenConnection(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	irc.Send(":otto PRIVMSG #tea :the needle")
	irc.Send(prefixed(":otto PRIVMSG #tea :", numbered(1, 200))...)
	page.awaitSaid("line 200")
	page.enter("/search needle")
	page.onCall("around", "this.close()")
	page.Click(".hit p")
	page.AwaitTextIn(".target", "the needle")
	page.awaitInView(".target")
}

func TestAnInterruptedMessageIsNotCalledUnsent(t *testing.T) {
	t.Parallel()
	_, _, page := scripted(t)
	page.onCall("input", "send(); this.close()")
	page.enter("did this arrive?")
	page.AwaitTextIn("#notes", "may have been sent")
	rig.Equal(t, page.Value("#entry"), "did this arrive?")
}

func TestPanelsFollowTheChannel(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	page.ClickText("Details")
	page.AwaitText("Change the topic")
	irc.Send(":otto TOPIC #tea :Oolong week")
	page.AwaitTextIn("#panel .topic", "Oolong week")

	// News that comes while another card is on its way must not put that under the old name.
	page.enter("/whois otto")
	page.AwaitTextIn("#panel h2", "otto")
	page.onCall(`"nick":"pia"`, "window.release = send")
	page.enter("/whois pia")
	page.AwaitJS("!!window.release")
	irc.Send(":otto TOPIC #tea :Sencha week")
	page.AwaitTextIn("#topic", "Sencha week")
	page.Eval("release()")
	page.AwaitTextIn("#panel h2", "pia")
	page.Await(`[data-command="/query pia"]`)
}

func TestAConversationFollowsANickChange(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	irc.Send(":otto!u@h PRIVMSG wren :psst", ":pia!u@h PRIVMSG wren :psst")
	page.visit("pia")
	page.visit("otto")
	page.Fill("#entry", "hello")
	irc.Send(":otto!u@h NICK oscar")
	page.awaitShown("oscar")
	page.Press("Enter")
	irc.Await("PRIVMSG oscar hello")
	page.Type("o")
	page.Press("Tab")
	rig.Equal(t, page.Value("#entry"), "oscar: ")
	page.enter("/close")
	page.awaitShown("pia")
}

func TestAClearedBufferEmpties(t *testing.T) {
	t.Parallel()
	irc, b, page := scripted(t)
	irc.Send(prefixed(":otto PRIVMSG #tea :", numbered(1, 90))...)
	page.awaitSaid("line 90")
	page.Press("PageUp")
	page.Await("#to-newest")
	settings := page.Tab(b.URL + "/settings/history/" + strings.TrimPrefix(page.URL(), b.URL+"/b/"))
	settings.ClickText("Clear history")
	page.AwaitText("Nothing has been said here yet.")
	page.AwaitGone("#to-newest")
}

// The user switches, scrolls and jumps at random, while lines arrive and the connection breaks. The script
// returns the first moment at which the page had a gap, a double, or another channel's line.
const fidget = `(async () => {
	let seed = 7, socket;
	const random = (below) => (seed = seed * 48271 % 2147483647) % below, pick = (all) => all[random(all.length)];
	const log = document.querySelector("#log"), all = (selector) => [...document.querySelectorAll(selector)], send = WebSocket.prototype.send;
	WebSocket.prototype.send = function (call) { send.call((socket = this), call) };
	const scroll = () => log.scrollBy(0, random(6000) - 4000), visit = () => pick(all("#networks .channel")).click();
	const deeds = [scroll, scroll, scroll, scroll, visit, visit, () => pick(all(".when"))?.click(),
		() => dispatchEvent(new KeyboardEvent("keydown", {key: "Escape"})), () => random(3) || socket?.close()];
	for (let step = 0; step < 80; step++) {
		pick(deeds)();
		await new Promise(done => setTimeout(done, random(60)));
		const said = all(".privmsg .words").map(words => words.textContent), first = Number(said[0]?.split(" ")[2]);
		const wrong = said.findIndex((text, at) => text !== document.querySelector("h1").textContent + " line " + (first + at));
		if (wrong >= 0) return "step " + step + ": " + said.slice(Math.max(wrong - 1, 0), wrong + 1);
	}
	return "";
})()`

func TestFidgetingLeavesNoGapOrDouble(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	page.enter("/join #den")
	page.awaitShown("#den")
	page.Eval(fidget + ".then(fault => window.outcome = [fault]); 0")
	sent := 0
	for round := 0; round < 70 && !page.Eval("!!window.outcome").Bool(); round++ {
		lines := numbered(sent+1, sent+[]int{1, 3, 1, 20, 2, 1, 350}[round%7])
		irc.Do(slices.Concat(prefixed(":otto PRIVMSG #tea :#tea ", lines), prefixed(":otto PRIVMSG #den :#den ", lines))...)
		sent += len(lines)
	}
	rig.Equal(t, page.AwaitJS("window.outcome").Get("0").String(), "")
	page.AwaitNoText("The connection to lurker is lost")
	page.visit("#tea")
	page.awaitInView(page.rowOf(fmt.Sprint("#tea line ", sent)))
	page.awaitBadge("#tea", "")
}

func TestANetsplitFolds(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	var joins, quits []string
	for i := range 1500 {
		joins, quits = append(joins, fmt.Sprintf(":m%d!u@h JOIN #tea", i)), append(quits, fmt.Sprintf(":m%d!u@h QUIT :a.example b.example", i))
	}
	irc.Send(joins...)
	page.AwaitTextIn("#members", "1503 members")
	irc.Send(append(quits, ":otto PRIVMSG #tea :ouch")...)
	page.awaitInView(page.rowOf("ouch"))
	page.AwaitTextIn(".fold", " quit")
	page.AwaitJS(`document.querySelector("#members h2").textContent === "3 members"`)
	irc.Send(prefixed(":otto PRIVMSG #tea :", numbered(1, 200))...)
	page.awaitInView(page.rowOf("line 200"))
	page.AwaitJS(`document.querySelectorAll(".row").length <= 400`)
}
