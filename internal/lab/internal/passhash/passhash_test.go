package passhash_test

import (
	"testing"

	"goproxy/internal/lab/internal/passhash"
)

func TestAHashMatchesOnlyItsPassword(t *testing.T) {
	for stored, password := range map[string]string{
		passhash.New("6", 16, "café"): "café",
		// From openssl passwd.
		"$1$Xy7.k/Qa$ImiQ.YawTKoaG42qD58Fv0":                                                                        "N3wPassw0rd",
		"$5$Xy7.k/Qa$7Tuc.92ZAzsgVhJIMH/WGQeKxWmKzku60/Ycvzmq8mD":                                                   "N3wPassw0rd",
		"$6$Xy7.k/Qa$BTQBD65zT58GS/JHP.OoE57i1uKhOt5XGKu27ysmvt1PScmj8oepibkRGHGlI7EN/kwODdvwA1sZEnsZCp5Ve1":        "N3wPassw0rd",
		"$6$rounds=1000$abc$5RZUXKAr/CuQb38FULw1vbCSGZW0pUTLrpnKE51ug3RF8MgNuwMLo1ihWqyfYG5ZrAjJDTaPZve.rVTjOHgBF.": "N3wPassw0rd",
		// Hashcat's examples of IOS's types.
		"$8$TnGX/fE4KGHOVU$pEhnEvxrvaynpi8j4f.EMHr6M.FzU8xnZnBr/tJdFWk": "hashcat",
		"$9$2MJBozw/9R3UsU$2lFhcKvpghcyw8deP25GOfyZaagyUOGBymkryvOdfo6": "hashcat",
	} {
		if !passhash.Matches(stored, password) || passhash.Matches(stored, password+"x") {
			t.Errorf("%s does not match %q alone", stored, password)
		}
	}
}

func TestWhatIsNoHashMatchesNothing(t *testing.T) {
	for _, stored := range []string{"", "*", "x", "$6$", "$6$$", "$1$$", "$1$a$b$c$d", "$5$a$b$c$d", "$7$a$b", "$6$rounds=999999999$a$b", "$6$rounds=x$a$b"} {
		if passhash.Matches(stored, "") || passhash.Matches(stored, stored) {
			t.Errorf("%q matches", stored)
		}
	}
}
