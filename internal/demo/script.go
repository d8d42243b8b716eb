package main

// A line of the script is a nick and its text. /answer and /react refer to the channel's /ask.
type channel struct {
	topic        string
	past, future []string
}

const (
	members     = "@heron +finch +kestrel avocet dunlin linnet nuthatch plover siskin kettlebot"
	privateLine = "finch I can bring the spare antenna on Saturday, if you still want it"
)

var channels = map[string]channel{
	"#tea": {
		topic: "Loose leaf, strong opinions | Brewing table: https://tea.example/table",
		past: []string{
			"heron morning, all",
			"finch the spring sencha arrived, and I have already ruined one pot of it",
			"kestrel boiling water?",
			"finch …it was only \x1dnearly\x1d boiling",
			"kestrel 70 °C and one minute. Any hotter and it tastes of lawn",
			"swift /JOIN", "dipper /JOIN", "swift /PART",
			"linnet /me writes that on the side of the kettle",
			"kettlebot \x02Timer\x02 for finch: \x0303sencha\x03 is ready after 60 s",
			"plover /ask has anybody tried cold brewing an oolong?",
			"finch /react 👀", "linnet /react 👀", "heron /react 👍",
			"avocet the table in the topic has a column for that now: https://tea.example/table#cold",
			"nuthatch /answer all summer. 10 g a litre, overnight in the fridge, and it never turns bitter",
			"plover overnight I can do. Patience is easier asleep",
			"dunlin does the water matter as much as people say? Ours is hard enough to stand a spoon in",
			"heron more than the pot does. Try one cup with filtered water beside one from the tap, and let somebody else pour so that you can't tell which is which",
			"siskin wren: you had notes from the last tasting, didn't you?",
			"finch second pot is much better. Sweet, even",
			"kestrel told you",
		},
		future: []string{
			"dunlin filter is on order", "linnet what do you all do with the spent leaves?", "avocet compost, mostly",
			"nuthatch sencha leaves are good on rice, with a little soy sauce", "linnet I can't tell whether that is a joke",
			"heron it is not, and wren will back that up", "finch third steep, still going",
		},
	},
	"#gardening": {
		topic: "Seed swap on the first Sunday | Slugs are off topic, and everywhere",
		past: []string{
			"linnet the garlic is up", "dunlin already? Mine is still thinking about it",
			"linnet it went in before the first frost, under a hand of straw", "avocet I have far too many tomato seeds, if anybody wants some",
		},
		future: []string{"dunlin yes please, if they can bear a north wall", "avocet nothing can bear a north wall", "plover ferns can"},
	},
	"#radio": {
		topic: "Antennas, static and solder",
		past: []string{
			"kestrel 20 m was wide open this morning", "finch with the wire in the attic?", "kestrel with the wire in the attic, and 5 W",
			"siskin /me looks sadly at a much larger antenna",
		},
		future: []string{"finch my noise floor dropped by half when I unplugged the doorbell", "kestrel it is always the doorbell"},
	},
	"#baking": {topic: "Flour on everything", past: []string{"plover the starter lives"}},
}
