package extend_test

import (
	"fmt"

	"github.com/agcli-go/agcli/extend"
)

func ExampleEnvName() {
	fmt.Println(extend.EnvName("pet-shop", "api", "bearer token"))
	// Output: PET_SHOP_API_BEARER_TOKEN
}

func ExampleKebab() {
	fmt.Println(extend.Kebab("getHTTPStatus"))
	fmt.Println(extend.Kebab("user_ids"))
	fmt.Println(extend.Kebab("UserIDsFilter"))
	// Output:
	// get-http-status
	// user-ids
	// user-ids-filter
}
