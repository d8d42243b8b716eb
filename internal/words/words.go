// Package words puts numbers into English.
package words

import "fmt"

// Count returns such as "1 line" or "2 lines", for a noun whose plural ends in s.
func Count(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}
