package extend_test

import (
	"fmt"

	"github.com/agcli-go/agcli/extend"
)

func ExampleMask() {
	var mask extend.Mask
	mask.Add("password", "postgres")
	mask.AddInside("https://bot:Zq7xKp2wVn9r@git.example/repo")

	fmt.Println(mask.Text("login with postgres failed"))
	masked, changed := mask.Data([]byte(`{"engine": "postgres", "password": "postgres", "said": "Zq7xKp2wVn9r"}`))
	fmt.Println(string(masked), changed)
	// Output:
	// login with <redacted> failed
	// {"engine":"postgres","password":"<redacted>","said":"<redacted>"} true
}
