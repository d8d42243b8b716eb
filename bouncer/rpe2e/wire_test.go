package rpe2e

import (
	"bytes"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"lurker/internal/fault"
	"lurker/internal/rig"
)

// This package made these, from wren to otto in #Thé. They hold the wire format still.
var (
	wrenID, ottoID = newIdentity(bytes.Repeat([]byte("w"), keySize)), newIdentity(bytes.Repeat([]byte("o"), keySize))
	knownKey       = bytes.Repeat([]byte("k"), keySize)
)

const (
	knownLine = "+RPE2E01 29539cdc4e209c00 1799000000 1/1 bb8+Wvbk8GUREc+aLal8TCzrokouGsKj:XZn+MVpexRe7KPsNa72Rmu1jAwTgwTE5wNuO"

	knownRequest = "\x01RPEE2E KEYREQ v=1 c=#Thé p=yFOtDwzSthmuqSzuxP1Wok1kmdWEznklfkXP2BObYKc e=KAvMUA1-2vgtiWtgRWPPyfosag9IBZgRhmhUJ3YD4S4" +
		" n=JbS8HGQuLh4UHejpc596Jg s=-9QTIizRjhAkDHFk74MNpAQfC1msyUlL8JES2TYW833I2GpSYsXd8HSrPl2fpeXDzKQU-OtNzKo0KTQT3EJVDQ\x01"
	knownResponse = "\x01RPEE2E KEYRSP v=1 c=#Thé p=yFOtDwzSthmuqSzuxP1Wok1kmdWEznklfkXP2BObYKc e=Ov31xLT65ogDwqxeJxdUmIoAq7eFTJncSsaPhLINXD4" +
		" wn=tsEeGWULjZd3_QisoD7KoPO-nNJE19FS w=rZSZKYyF-1s1t7Vd-pD76VSuSAGLAH7eGOxBDsiR2qwvjVuwaPZaHkc0T_5G4xFu" +
		" n=XTnD13YpfCOHLySj92TS8g s=b5afL4WOnFp7aIx9-zh2VMLcYYb-Fmdc8Hg0Wq5i43Fe4pzLp4VBOaVpd5fTTq3rVbdz-JhHv_xYnjAYzYygAw\x01"
	knownRekey = "\x01RPEE2E REKEY v=1 c=#Thé p=yFOtDwzSthmuqSzuxP1Wok1kmdWEznklfkXP2BObYKc e=jBlPDm1j-HpIprf7bqtDKjvup2gcFIru8_Vv1WarhB0" +
		" wn=PmE9wJ7g_NtkcQDudtUhKeKUPg4AQwUF w=iT8Y1btExG-_AJc7hpTkshZDauSSdVtscDe3VOIXcMhfr65O7XV_FDKwn6OOnA20" +
		" n=fVCcB2PvjkVRdc_byCjjHg s=TBqpFFC74VfL9gFxqjrs8s9jOWXlIUAGy9v-lf7W1xk5PLDtislz3dH1HQt1R4Td6-Jt03OwAOdAHuHPKnhHCA\x01"
)

func TestIdentity(t *testing.T) {
	rig.Equal(t, wrenID.public.Fingerprint(), "090e587a57c0c530b07c1991b123c0da")
	rig.Equal(t, wrenID.public.Words(), "animal index burden question arrange obscure")
	rig.Equal(t, must(wrenID.public.montgomery()), wrenID.agreement.PublicKey().Bytes())
}

func TestLines(t *testing.T) {
	opens := func(line, channel string) bool {
		e, err := parseEnvelope(line)
		if err != nil {
			return false
		}
		text, ok := e.open(knownKey, channel)
		return ok && text == "oolong 🍵"
	}
	rig.Equal(t, opens(knownLine, "#Thé"), true)
	rig.Equal(t, opens(strings.Replace(knownLine, " 29539cdc", "  29539CDC", 1), "#Thé"), true)
	rig.Equal(t, opens(knownLine, "#thé"), false)
	for _, edit := range [][2]string{
		{"2953", "2954"}, {"2953", "53"}, {"000 ", "001 "}, {"1/1", "1/2"}, {"1/1", "0/1"}, {"1/1", "257/257"}, {"1/1", "1"},
		{"bb8+", ""}, {":X", ":Y"}, {":", ""}, {"wNuO", "wNuO more"}, {"01 ", "02 "},
	} {
		rig.Equal(t, opens(strings.Replace(knownLine, edit[0], edit[1], 1), "#Thé"), false, edit)
	}
	_, ok := must(parseEnvelope(seal(knownKey, "#tea", []string{"caf\xe9"}, time.Now())[0].Wire)).open(knownKey, "#tea")
	rig.Equal(t, ok, false, "text that is not UTF-8")

	for offset, timely := range map[int64]bool{-301: false, -300: true, 300: true, 301: false} {
		rig.Equal(t, must(parseEnvelope(knownLine)).isTimely(time.Unix(1799000000+offset, 0)), timely, offset)
	}
}

func TestChunks(t *testing.T) {
	start := strings.Repeat("a", maxChunk-1)
	rig.Equal(t, must(split(start+"a🍵", 400)), []string{start + "a", "🍵"})
	rig.Equal(t, must(split(start+"🍵", 400)), []string{start, "🍵"})
	rig.Equal(t, len(must(split(strings.Repeat("a", 2880), 400))), maxChunks)
	_, err := split(strings.Repeat("a", 2881), 400)
	rig.Equal(t, fault.Is(err, "e2e-text-too-long"), true, err)
}

func TestHandshakes(t *testing.T) {
	accepts := func(text string) bool {
		h, err := parseHandshake(text)
		return err == nil && h.isAuthentic(ottoID)
	}
	for _, text := range []string{knownRequest, knownResponse, knownRekey} {
		h := must(parseHandshake(text))
		h.sign(wrenID)
		rig.Equal(t, h.String(), text)
		rig.Equal(t, accepts(strings.Replace(text, "v=1 c=#Thé", "c=#Thé  word later=1 v=1", 1)), true)
		for _, edit := range [][2]string{
			{"v=1", "v=2"}, {"v=1", "v=1 v=1"}, {"#Thé", "#thé"}, {" n=", " m="}, {" s=", "== s="}, {"RPEE2E", "rpee2e"}, {"p=y", "p=z"},
		} {
			rig.Equal(t, accepts(strings.Replace(text, edit[0], edit[1], 1)), false, h.kind, edit)
		}
		if h.kind != keyRequest {
			rig.Equal(t, must(h.unwrap(ottoID.agreement)), knownKey)
		}
		h.ephemeral = make([]byte, keySize)
		h.sign(wrenID)
		rig.Equal(t, accepts(h.String()), false, "a point of low order")
	}
	rig.Equal(t, accepts(strings.Replace(knownResponse, keyResponse, rekey, 1)), false)
}

func FuzzParseEnvelope(f *testing.F) {
	f.Add(knownLine)
	f.Add("+RPE2E01 0000000000000000 -9223372036854775808 16/16 :")
	f.Fuzz(func(t *testing.T, line string) {
		if e, err := parseEnvelope(line); err == nil {
			rig.Equal(t, must(parseEnvelope(e.String())).String(), e.String())
			_, opens := e.open(knownKey, "#Thé")
			rig.Equal(t, opens, e.String() == knownLine)
		}
	})
}

func FuzzParseHandshake(f *testing.F) {
	for _, seed := range []string{knownRequest, knownResponse, knownRekey, "\x01RPEE2E\x01"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if h, err := parseHandshake(text); err == nil {
			rig.Equal(t, must(parseHandshake(h.String())).String(), h.String())
			rig.Equal(t, h.isAuthentic(ottoID), h.String() == knownRequest || h.String() == knownResponse || h.String() == knownRekey)
		}
	})
}

func FuzzChunksFitAndOpen(f *testing.F) {
	f.Add(strings.Repeat("語é🍵a", 90), uint16(400))
	f.Add(strings.Repeat("a", 500), uint16(211))
	f.Add("\xff\x80", uint16(0))
	f.Fuzz(func(t *testing.T, text string, room uint16) {
		pieces, err := split(text, int(room))
		var whole string
		for _, chunk := range seal(knownKey, "#tea", pieces, time.Now()) {
			plain, ok := must(parseEnvelope(chunk.Wire)).open(knownKey, "#tea")
			rig.Equal(t, ok && len(chunk.Wire) <= int(room) && len(plain) <= maxChunk, true, chunk)
			whole += plain
		}
		if err == nil && utf8.ValidString(text) {
			rig.Equal(t, whole, text)
		}
	})
}
