package bouncer

import (
	"slices"
	"strconv"
	"strings"

	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// These methods hand a verb the networks and the history that its caller may have. network, networks,
// history and networkHistory give only what the caller may use as a whole, so a verb that has never heard
// of [accounts.Rights.Only] is safe. The others leave it to the verb to keep within the caller's reach.

// network returns one of the caller's networks. Another user's is as unknown as one that does not exist.
func (c *Caller) network(scope accounts.Scope, id int64) (*network, error) {
	return c.networkFor(scope, id, "")
}

// networks returns one of the caller's networks, or all of them for the id 0.
func (c *Caller) networks(scope accounts.Scope, id int64) ([]*network, error) {
	if id != 0 {
		n, err := c.network(scope, id)
		return []*network{n}, err
	}
	networks, err := c.visibleNetworks(scope)
	if c.isConfined() {
		networks = slices.DeleteFunc(networks, func(n *network) bool { return !c.reaches(n, "") })
	}
	return networks, err
}

// history returns the caller's history, for use on one network or with the id 0 on all.
func (c *Caller) history(scope accounts.Scope, network int64) (*history.Store, error) {
	if _, err := c.networks(scope, network); err != nil {
		return nil, err
	} else if network == 0 && c.isConfined() {
		return nil, errOutOfReach("")
	}
	return c.user.history()
}

// networkHistory is history for verbs that cannot do without a network.
func (c *Caller) networkHistory(scope accounts.Scope, network int64) (*history.Store, error) {
	return c.historyFor(scope, network, "")
}

// networkFor returns a network for a verb that concerns one target on it.
func (c *Caller) networkFor(scope accounts.Scope, id int64, target string) (*network, error) {
	n, err := c.visibleNetwork(scope, id)
	if err == nil && !c.reaches(n, target) {
		return nil, errOutOfReach(target)
	}
	return n, err
}

// historyFor returns the history for a verb that concerns one target.
func (c *Caller) historyFor(scope accounts.Scope, network int64, target string) (*history.Store, error) {
	if _, err := c.networkFor(scope, network, target); err != nil {
		return nil, err
	}
	return c.user.history()
}

// visibleNetworks returns the networks of which the caller may see at least a part.
func (c *Caller) visibleNetworks(scope accounts.Scope) ([]*network, error) {
	if err := c.Require(scope); err != nil {
		return nil, err
	} else if !c.isConfined() {
		return c.user.allNetworks(), nil
	}
	return slices.DeleteFunc(slices.Clone(c.user.allNetworks()), func(n *network) bool {
		return !slices.ContainsFunc(c.rights.Only, func(place accounts.Place) bool { return place.NetworkID == n.id })
	}), nil
}

func (c *Caller) visibleNetwork(scope accounts.Scope, id int64) (*network, error) {
	networks, err := c.visibleNetworks(scope)
	if err != nil {
		return nil, err
	} else if n := networkByID(networks, id); n != nil {
		return n, nil
	}
	return nil, unknownNetwork(strconv.FormatInt(id, 10), networks)
}

// visibleHistory returns the history for a verb that filters what it reads with [Caller.sees].
func (c *Caller) visibleHistory(scope accounts.Scope, network int64) (*history.Store, error) {
	err := c.Require(scope)
	if network != 0 {
		_, err = c.visibleNetwork(scope, network)
	}
	if err != nil {
		return nil, err
	}
	return c.user.history()
}

func networkByID(networks []*network, id int64) *network {
	if at := slices.IndexFunc(networks, func(n *network) bool { return n.id == id }); at >= 0 {
		return networks[at]
	}
	return nil
}

func (c *Caller) isConfined() bool { return len(c.rights.Only) > 0 }

// reaches reports whether the caller may use a target, or for "" the network as a whole.
func (c *Caller) reaches(n *network, target string) bool {
	casemap := irctext.Casemap("ascii") // The rule that equates the fewest names, until the server has given its own.
	if support := n.support.Load(); support != nil {
		casemap = support.Casemap
	}
	return !c.isConfined() || slices.ContainsFunc(c.rights.Only, func(place accounts.Place) bool {
		return place.NetworkID == n.id && (place.Target == "" || casemap.Equal(place.Target, target))
	})
}

// sees is reaches for what comes out of history.
func (c *Caller) sees(network int64, target string) bool {
	if !c.isConfined() {
		return true
	}
	n := networkByID(c.user.allNetworks(), network)
	return n != nil && c.reaches(n, target)
}

// errOutOfReach is the same whether or not the target exists.
func errOutOfReach(target string) error {
	if target == "" {
		return fault.New(fault.Forbidden, "this token is limited to certain conversations, and this concerns more than those")
	}
	return fault.New(fault.Forbidden, "this token is limited to certain conversations, and %s is not one of them", irctext.Truncate(target, 100))
}

func unknownNetwork(wanted string, networks []*network) error {
	known := []string{}
	for _, n := range networks {
		known = append(known, strconv.FormatInt(n.id, 10)+" ("+n.stored.Load().Name+")")
	}
	if len(known) == 0 {
		return fault.New(fault.UnknownNetwork, "there is no network %s; the account has none", wanted)
	}
	return fault.New(fault.UnknownNetwork, "there is no network %s; the account has %s", wanted, strings.Join(known, ", "))
}

// ParsePlaces reads entries of the form NETWORK or NETWORK/TARGET, for [accounts.Rights.Only].
func (c *Caller) ParsePlaces(entries []string) (places []accounts.Place, err error) {
	for _, entry := range entries {
		name, target, hasTarget := strings.Cut(entry, "/")
		if target = strings.TrimSpace(target); hasTarget && target == "" || strings.Contains(target, ",") {
			return nil, fault.Invalid("%q is not one place; write NETWORK, NETWORK/#channel or NETWORK/nick", entry)
		}
		id, err := c.FindNetwork(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		if place := (accounts.Place{NetworkID: id, Target: target}); !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places, nil
}

// PlaceNames undoes [Caller.ParsePlaces]. A network that has been removed goes by its id.
func (c *Caller) PlaceNames(places []accounts.Place) (entries []string) {
	for _, place := range places {
		entry := strconv.FormatInt(place.NetworkID, 10)
		if n, err := c.visibleNetwork(accounts.Read, place.NetworkID); err == nil {
			entry = n.stored.Load().Name
		}
		if place.Target != "" {
			entry += "/" + place.Target
		}
		entries = append(entries, entry)
	}
	return entries
}
