package extend_test

import (
	"fmt"

	"github.com/agcli-go/agcli/extend"
)

func ExampleEnvName() {
	fmt.Println(extend.EnvName("pet-shop", "api", "bearer token"))
	// Output: PET_SHOP_API_BEARER_TOKEN
}
