// A Diffie-Hellman exchange on montgen, checked with math/big.
package main

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"log"
	"math/big"

	"example/dh/montgen"
)

// The group ffdhe2048 of RFC 7919. Its generator is 2.
const prime = "" +
	"FFFFFFFFFFFFFFFFADF85458A2BB4A9AAFDC5620273D3CF1D8B9C583CE2D3695" +
	"A9E13641146433FBCC939DCE249B3EF97D2FE363630C75D8F681B202AEC4617A" +
	"D3DF1ED5D5FD65612433F51F5F066ED0856365553DED1AF3B557135E7F57C935" +
	"984F0C70E0E68B77E2A689DAF3EFE8721DF158A136ADE73530ACCA4F483A797A" +
	"BC0AB182B324FB61D108A94BB2C8E3FBB96ADAB760D7F4681D4F42A3DE394DF4" +
	"AE56EDE76372BB190B07A7C8EE0A6D709E02FCE1CDF7E2ECC03404CD28342F61" +
	"9172FE9CE98583FF8E4F1232EEF28183C3FE3B1B4C6FAD733BB5FCBC2EC22005" +
	"C58EF1837D1683B2C6F34A26C1B2EFFA886B423861285C97FFFFFFFFFFFFFFFF"

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func integer(bytes []byte) *big.Int {
	return new(big.Int).SetBytes(bytes)
}

type party struct{ secret, public []byte }

func newParty(group *montgen.Modulus) party {
	secret := make([]byte, 32)
	must(rand.Read(secret))
	return party{secret, must(group.Exp([]byte{2}, secret))}
}

// agree refuses a public value of 0, 1 or p - 1 and above, as RFC 7919 requires.
func (own party) agree(group *montgen.Modulus, p *big.Int, peer []byte) []byte {
	one := big.NewInt(1)
	if y := integer(peer); y.Cmp(one) <= 0 || y.Add(y, one).Cmp(p) >= 0 {
		log.Fatal("the peer's public value is out of range")
	}
	return must(group.Exp(peer, own.secret))
}

func main() {
	p := integer(must(hex.DecodeString(prime)))
	group := must(montgen.New(p.Bytes()))
	a, b := newParty(group), newParty(group)

	shared := a.agree(group, p, b.public)
	product := new(big.Int).Mul(integer(a.secret), integer(b.secret))
	expected := new(big.Int).Exp(big.NewInt(2), product, p)
	if !bytes.Equal(shared, b.agree(group, p, a.public)) || integer(shared).Cmp(expected) != 0 {
		log.Fatal("the shared secrets differ")
	}
	fmt.Printf("agrees with math/big (method %s)\n", group.Method())
}
