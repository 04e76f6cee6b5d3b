"""Each item of a task as a row of numbers, for the methods that read tables: trees and linear models."""
