package irctext

import (
	"testing"

	"lurker/internal/rig"
)

func TestSupportFollowsItsTokens(t *testing.T) {
	s := DefaultSupport.With(`NETWORK=Tea\x20Room`, "casemapping=ASCII", "MODES", "NICKLEN=9", "LINELEN=2048", "CHANTYPES=")
	rig.Equal(t, s.Value("NETWORK", ""), "Tea Room")
	rig.Equal(t, s.Casemap, "ascii")
	rig.Equal(t, []int{s.Limit("MODES", 3), s.Limit("NICKLEN", 30), s.Limit("AWAYLEN", 7), s.LineLength()}, []int{Unlimited, 9, 7, 2046})
	rig.Equal(t, s.IsChannel("#tea"), false, "with no channel types")

	back := s.With("-CHANTYPES", "-LINELEN")
	rig.Equal(t, []any{back.IsChannel("&ops"), back.LineLength(), s.LineLength()}, []any{true, 510, 2046})
}

func TestSplitStatus(t *testing.T) {
	s := DefaultSupport.With("CHANTYPES=#&+", "STATUSMSG=&@+")
	for target, want := range map[string][2]string{
		"@#tea": {"@", "#tea"}, "@+#tea": {"@+", "#tea"}, "&#tea": {"&", "#tea"}, "@&ops": {"@", "&ops"},
		"&ops": {"", "&ops"}, "+plain": {"", "+plain"}, "@otto": {"", "@otto"}, "@": {"", "@"}, "": {},
	} {
		prefix, name := s.SplitStatus(target)
		rig.Equal(t, [2]string{prefix, name}, want, target)
	}
}

func TestRanks(t *testing.T) {
	s := DefaultSupport.With("PREFIX=(qaohv)*!@%+")
	modes, rest := s.SplitRanks("+*otto!o@h")
	rig.Equal(t, []string{modes, rest, s.Symbols("vo"), s.SortRanks("vbqv")}, []string{"qv", "otto!o@h", "@+", "qv"})
}
