"""Local search over trees and rule lists, on columns cut into at most 64 bins."""
