// Package napalm is Salt's napalm module, and the way from any module to a
// device's getters: [Get] runs one, and [Report] gives its result Salt's shape.
package napalm
