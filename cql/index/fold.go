package index

import (
	"bytes"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// The options of a storage-attached index on text.
const (
	CaseSensitive = "case_sensitive"
	Normalize     = "normalize"
	ASCII         = "ascii"
)

// Folds reports whether x takes different texts to be the same.
func (x *Index) Folds() bool { return x.foldCase || x.normalize || x.ascii }

// Fold returns the form in which x compares a value. Entries are stored in it.
func (x *Index) Fold(value []byte) []byte {
	if x.foldCase {
		value = cases.Lower(language.Und).Bytes(value)
	}
	if x.normalize {
		value = norm.NFC.Bytes(value)
	}
	if x.ascii {
		value = toASCII(value)
	}
	return value
}

// toASCII replaces the characters that Cassandra takes for ASCII, and keeps the rest.
func toASCII(text []byte) []byte {
	folded, forms := make([]byte, 0, len(text)), asciiForms()
	for _, r := range string(text) {
		if form, ok := forms[r]; ok {
			folded = append(folded, form...)
		} else {
			folded = utf8.AppendRune(folded, r)
		}
	}
	return folded
}

var asciiForms = sync.OnceValue(func() map[rune]string {
	forms := map[rune]string{}
	for _, span := range decomposable {
		for r := span[0]; r <= span[1]; r++ {
			bare := bytes.TrimRightFunc(norm.NFKD.Bytes([]byte(string(r))), unicode.IsMark)
			if utf8.RuneCount(bare) == len(bare) {
				forms[r] = string(bare)
			}
		}
	}
	for form, characters := range lookAlikes {
		for _, r := range characters {
			forms[r] = form
		}
	}
	return forms
})

// decomposable has the spans in which a character folds to its decomposition less
// the accents, if that is ASCII: Latin letters, and raised, circled, joined and wide forms.
var decomposable = [][2]rune{
	{0x00B2, 0x00B3}, {0x00B9, 0x00B9}, {0x00C0, 0x024F}, {0x1D62, 0x1D65}, {0x1E00, 0x1EFF},
	{0x203C, 0x203C}, {0x2047, 0x2049}, {0x2070, 0x2094}, {0x2460, 0x24EA}, {0x2C7C, 0x2C7C},
	{0xFB00, 0xFB04}, {0xFB06, 0xFB06}, {0xFF01, 0xFF3F}, {0xFF41, 0xFF5B}, {0xFF5D, 0xFF5E},
}

// lookAlikes has the characters that fold to what no decomposition gives.
var lookAlikes = map[string]string{
	"A": "ƏȺᴀ", "a": "ɐəɚᶏᶕẚₔⱥⱯ", "B": "ƁƂɃʙᴃ", "b": "ƀƃɓᵬᶀ", "C": "ƇȻʗᴄ", "c": "ƈȼɕↄꜾꜿ",
	"D": "ÐĐƉƊƋᴅᴆꝹ", "d": "ðđƌȡɖɗᵭᶁᶑꝺ", "E": "ƎƐɆᴇⱻ", "e": "ǝɇɘɛɜɝɞʚᴈᶒᶓᶔⱸ", "F": "ƑꜰꝻꟻ",
	"f": "ƒᵮᶂẛꝼ", "G": "ƓǤǥǧɢʛꝽꝾ", "g": "ɠɡᵷᵹᶃꝿ", "H": "ĦʜⱧⱵ", "h": "ħɥɦʮʯⱨⱶ", "I": "ƖƗɪᵻꟾ",
	"i": "ıɨᴉᵼᶖ", "J": "Ɉᴊ", "j": "ȷɉɟʄʝ", "K": "ƘᴋⱩꝀꝂꝄ", "k": "ƙʞᶄⱪꝁꝃꝅ", "L": "ĿŁȽʟᴌⱠⱢꝆꝈꞀ",
	"l": "ŀłƚȴɫɬɭᶅⱡꝇꝉꞁ", "M": "ƜᴍⱮꟽꟿ", "m": "ɯɰɱᵯᶆ", "N": "ŊƝȠɴᴎ", "n": "ŉŋƞȵɲɳᵰᶇ", "O": "ØƆƟǾᴏᴐꝊꝌ",
	"o": "øǿɔɵᴖᴗᶗⱺꝋꝍ", "P": "ƤᴘⱣꝐꝒꝔ", "p": "ƥᵱᵽᶈꝑꝓꝕꟼ", "Q": "ɊꝖꝘ", "q": "ĸɋʠꝗꝙ", "R": "ɌʀʁᴙᴚⱤꝚꞂ",
	"r": "ɍɼɽɾɿᵲᵳᶉꝛꞃ", "S": "ꜱꞅ", "s": "ȿʂᵴᶊẜẝꞄ", "T": "ŦƬƮȾᴛꞆ", "t": "ŧƫƭȶʇʈᵵⱦ", "U": "Ʉᴜᵾ",
	"u": "ʉᶙ", "V": "ƲɅᴠỼꝞꝨ", "v": "ʋʌᶌⱱⱴꝟ", "W": "ǷᴡⱲ", "w": "ƿʍⱳ", "x": "ᶍ", "Y": "ƳɎʏỾ",
	"y": "ƴɏʎỿ", "Z": "ƵȜȤᴢⱫꝢ", "z": "ƶȝȥɀʐʑᵶᶎⱬꝣ", "AA": "Ꜳ", "aa": "ꜳ", "AE": "ÆǢǼᴁ", "ae": "æǣǽᴂ",
	"AO": "Ꜵ", "ao": "ꜵ", "AU": "Ꜷ", "au": "ꜷ", "AV": "ꜸꜺ", "av": "ꜹꜻ", "AY": "Ꜽ", "ay": "ꜽ",
	"db": "ȸ", "dz": "ʣʥ", "HV": "Ƕ", "hv": "ƕ", "LL": "Ỻ", "ll": "ỻ", "ls": "ʪ", "lz": "ʫ",
	"OE": "Œɶ", "oe": "œᴔ", "OO": "Ꝏ", "oo": "ꝏ", "OU": "Ȣᴕ", "ou": "ȣ", "qp": "ȹ", "SS": "ẞ",
	"ss": "ß", "tc": "ʨ", "TH": "ÞꝦ", "th": "þᵺꝧ", "ts": "ʦ", "TZ": "Ꜩ", "tz": "ꜩ", "ue": "ᵫ",
	"VY": "Ꝡ", "vy": "ꝡ", "\"": "«»“”„″‶❝❞❮❯", "%": "⁒", "'": "‘’‚‛′‵‹›❛❜", "(": "❨❪", ")": "❩❫",
	"*": "⁎", "-": "‐‑‒–—⁻₋", "/": "⁄", ";": "⁏", "<": "❬❰", ">": "❭❱", "[": "⁅❲", "]": "⁆❳",
	"^": "‸", "{": "❴", "}": "❵", "~": "⁓", "((": "⸨", "))": "⸩", "0": "⓿", "1": "⓵❶➀➊",
	"2": "⓶❷➁➋", "3": "⓷❸➂➌", "4": "⓸❹➃➍", "5": "⓹❺➄➎", "6": "⓺❻➅➏", "7": "⓻❼➆➐", "8": "⓼❽➇➑",
	"9": "⓽❾➈➒", "10": "⓾❿➉➓", "11": "⓫", "12": "⓬", "13": "⓭", "14": "⓮", "15": "⓯", "16": "⓰",
	"17": "⓱", "18": "⓲", "19": "⓳", "20": "⓴",
}
