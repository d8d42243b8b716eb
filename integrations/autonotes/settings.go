package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// settings say how to reach lurker and the model. They are never written to disk.
type settings struct {
	Endpoint, Token     string
	BaseURL, Key, Model string
}

func (s settings) complete() bool { return s.Token != "" && s.Key != "" }

// tidy forgives what pasting adds or leaves out, and refuses the rest.
func (s *settings) tidy() error {
	for _, field := range []*string{&s.Endpoint, &s.Token, &s.BaseURL, &s.Key, &s.Model} {
		*field = strings.TrimSpace(*field)
	}
	if err := cmp.Or(checkURL("the MCP URL", s.Endpoint), checkURL("the base URL", s.BaseURL)); err != nil {
		return err
	}
	s.Endpoint = strings.TrimSuffix(strings.TrimRight(s.Endpoint, "/"), "/mcp") + "/mcp"
	s.BaseURL = strings.TrimSuffix(strings.TrimRight(s.BaseURL, "/"), "/v1")
	if s.Model == "" {
		return errors.New("name a model")
	}
	return nil
}

func checkURL(what, address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return fmt.Errorf("%s must be an http:// or https:// address with no password or query", what)
	}
	return nil
}

// inherit fills in the secrets that a form left blank. A secret never follows its address to a new one.
func (s *settings) inherit(old settings) error {
	if s.Token == "" && s.Endpoint == old.Endpoint {
		s.Token = old.Token
	}
	if s.Key == "" && s.BaseURL == old.BaseURL {
		s.Key = old.Key
	}
	switch {
	case s.Token == "":
		return fmt.Errorf("enter the API token for %s", s.Endpoint)
	case s.Key == "":
		return fmt.Errorf("enter the API key for %s", s.BaseURL)
	}
	return nil
}
