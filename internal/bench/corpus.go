package main

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// A remark is one thing that somebody said.
type remark struct{ nick, text string }

// A corpus is the chat that a script repeats.
type corpus struct {
	name    string
	remarks []remark
}

// openCorpus reads the file at path, or generates chat if path is empty.
func openCorpus(path string, seed uint64) (corpus, error) {
	if path == "" {
		return generateCorpus(seed, 200_000), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return corpus{}, err
	}
	defer func() { _ = file.Close() }()
	var text io.Reader = file
	if filepath.Ext(path) == ".gz" {
		if text, err = gzip.NewReader(file); err != nil {
			return corpus{}, fmt.Errorf("%s: %w", path, err)
		}
	}
	read := corpus{name: filepath.Base(path)}
	rows := bufio.NewScanner(text)
	for rows.Scan() {
		nick, said, _ := strings.Cut(rows.Text(), "\t")
		if nick == "" || said == "" || strings.Contains(nick, " ") {
			return corpus{}, fmt.Errorf("%s:%d: want nick TAB text", path, len(read.remarks)+1)
		}
		read.remarks = append(read.remarks, remark{nick, said})
	}
	return read, rows.Err()
}

// generateCorpus makes up chat in which words and nicks follow Zipf's law, as real ones do.
func generateCorpus(seed uint64, size int) corpus {
	random := rand.New(rand.NewPCG(seed, 0))
	wordRanks := rand.NewZipf(random, 1.1, 2.7, 50_000)
	nickRanks := rand.NewZipf(random, 1.1, 10, 5_000)
	remarks := make([]remark, size)
	for i := range remarks {
		words := make([]string, 1+random.IntN(20))
		for w := range words {
			words[w] = spell(wordRanks.Uint64())
		}
		remarks[i] = remark{spell(nickRanks.Uint64()) + "ix", strings.Join(words, " ")}
	}
	return corpus{fmt.Sprintf("generated chat (seed %d)", seed), remarks}
}

// spell gives each rank a word of its own, longer for the rarer ones.
func spell(rank uint64) string {
	const consonants, vowels = "bdfgklmnprstvz", "aeiou"
	const syllables = uint64(len(consonants) * len(vowels))
	var word []byte
	for n := rank + syllables; n > 0; n /= syllables {
		syllable := int(n % syllables)
		word = append(word, consonants[syllable/len(vowels)], vowels[syllable%len(vowels)])
	}
	return string(word)
}
