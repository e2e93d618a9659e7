package python

import (
	"cmp"
	"errors"
	"math"
	"math/big"

	"goproxy/value"
)

var (
	errDivisionByZero = errors.New("division by zero")
	errFloatRange     = errors.New("the number is too large for a float")
)

// arithmetic applies an operator to two numbers.
func arithmetic(op Operator, a, b any) (any, error) {
	if (op == Divide || op == FloorDivide || op == Modulo) && !value.Truth(b) {
		return nil, errDivisionByZero
	}
	if x, ok := a.(int); ok && op != Power {
		if y, ok := b.(int); ok && int(int32(x)) == x && int(int32(y)) == y {
			return smallArithmetic(op, x, y), nil
		}
	}
	if x, ok := BigInt(a); ok {
		if y, ok := BigInt(b); ok && (op != Power || y.Sign() >= 0) {
			return bigArithmetic(op, x, y)
		}
	}
	x, xErr := Float(a)
	y, yErr := Float(b)
	if err := cmp.Or(xErr, yErr); err != nil {
		return nil, err
	}
	return floatArithmetic(op, x, y)
}

// smallArithmetic takes integers of 32 bits, whose results cannot overflow.
func smallArithmetic(op Operator, x, y int) any {
	switch op {
	case Add:
		return x + y
	case Subtract:
		return x - y
	case Multiply:
		return x * y
	case Divide:
		return float64(x) / float64(y)
	default:
	}
	quotient, remainder := x/y, x%y
	if remainder != 0 && (remainder < 0) != (y < 0) {
		quotient, remainder = quotient-1, remainder+y
	}
	if op == Modulo {
		return remainder
	}
	return quotient
}

func bigArithmetic(op Operator, x, y *big.Int) (any, error) {
	if err := checkBits(max(x.BitLen(), y.BitLen())); err != nil {
		return nil, err
	}
	result := new(big.Int)
	switch op {
	case Add:
		result.Add(x, y)
	case Subtract:
		result.Sub(x, y)
	case Multiply:
		result.Mul(x, y)
	case Divide:
		return nearestFloat(new(big.Rat).SetFrac(x, y), float64(x.Sign())/float64(y.Sign()))
	case FloorDivide:
		result, _ = floorDivide(x, y)
	case Modulo:
		_, result = floorDivide(x, y)
	case Power:
		exponent, _ := index(value.Int(y))
		if err := checkBits(product(x.BitLen()-1, exponent)); err != nil {
			return nil, err
		}
		result.Exp(x, y, nil)
	}
	return checkedInt(result)
}

func floorDivide(x, y *big.Int) (quotient, remainder *big.Int) {
	quotient, remainder = new(big.Int).QuoRem(x, y, new(big.Int))
	if remainder.Sign()*y.Sign() < 0 {
		quotient.Sub(quotient, big.NewInt(1))
		remainder.Add(remainder, y)
	}
	return quotient, remainder
}

// nearestFloat rounds a fraction. It takes the sign apart, as a fraction has no -0.
func nearestFloat(exact *big.Rat, sign float64) (any, error) {
	f, _ := exact.Float64()
	if math.IsInf(f, 0) {
		return nil, errFloatRange
	}
	return math.Copysign(f, sign), nil
}

func floatArithmetic(op Operator, x, y float64) (any, error) {
	switch op {
	case Add:
		return x + y, nil
	case Subtract:
		return x - y, nil
	case Multiply:
		return x * y, nil
	case Divide:
		return x / y, nil
	case Power:
		return floatPower(x, y)
	default:
	}
	remainder := math.Mod(x, y)
	quotient := (x - remainder) / y
	if remainder != 0 && (remainder < 0) != (y < 0) {
		quotient, remainder = quotient-1, remainder+y
	}
	if op == Modulo {
		return math.Copysign(remainder, y), nil
	}
	return math.Copysign(math.Ceil(quotient-0.5), x/y), nil
}

func floatPower(x, y float64) (any, error) {
	power := math.Pow(x, y)
	switch {
	case !isFinite(x) || !isFinite(y):
		return power, nil
	case x == 0 && y < 0:
		return nil, errDivisionByZero
	case math.IsNaN(power):
		return nil, errors.New("a negative number has no fractional power")
	case math.IsInf(power, 0):
		return nil, errFloatRange
	case power == 0 || math.Abs(x) == 1:
		return power, nil
	}
	return math.Copysign(precisePower(math.Abs(x), y), power), nil
}

// precisePower multiplies the squares and square roots of x that the bits of y
// select. math.Pow rounds at every step, so its last digits would differ from Python's.
func precisePower(x, y float64) float64 {
	const precision = 160
	wide := func(f float64) *big.Float { return big.NewFloat(f).SetPrec(precision) }
	power, square, root := wide(1), wide(x), wide(x)
	whole, fraction := math.Modf(math.Abs(y))
	for ; whole > 0; whole = math.Floor(whole / 2) {
		if math.Mod(whole, 2) == 1 {
			power.Mul(power, square)
		}
		square.Mul(square, square)
	}
	for i := 0; fraction > 0 && i < precision; i++ {
		root.Sqrt(root)
		if fraction *= 2; fraction >= 1 {
			power.Mul(power, root)
			fraction--
		}
	}
	if y < 0 {
		power.Quo(wide(1), power)
	}
	nearest, _ := power.Float64()
	return nearest
}

func ratPower(base *big.Rat, exponent int) *big.Rat {
	size := big.NewInt(int64(max(exponent, -exponent)))
	power := new(big.Rat).SetFrac(new(big.Int).Exp(base.Num(), size, nil), new(big.Int).Exp(base.Denom(), size, nil))
	if exponent < 0 {
		power.Inv(power)
	}
	return power
}

func isFinite(f float64) bool { return !math.IsInf(f, 0) && !math.IsNaN(f) }

// Round is Python's round(v, digits): exact, with ties going to the even neighbour.
func Round(v any, digits int) (any, error) {
	const floatDigits = 400 // beyond either end of a float's range
	if f, ok := v.(float64); ok {
		if !isFinite(f) || digits > floatDigits {
			return f, nil
		}
		return nearestFloat(roundRat(new(big.Rat).SetFloat64(f), max(digits, -floatDigits)), f)
	}
	n, ok := BigInt(v)
	if !ok || digits >= 0 {
		return Positive(v)
	}
	return checkedInt(roundRat(new(big.Rat).SetInt(n), max(digits, -MaxIntBits)).Num())
}

func roundRat(x *big.Rat, digits int) *big.Rat {
	scale := ratPower(big.NewRat(10, 1), digits)
	x.Mul(x, scale)
	whole, remainder := floorDivide(x.Num(), x.Denom())
	if half := remainder.Lsh(remainder, 1).Cmp(x.Denom()); half > 0 || half == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	return x.Quo(x.SetInt(whole), scale)
}
