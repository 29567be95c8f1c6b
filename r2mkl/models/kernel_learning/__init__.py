"""Multiple kernel learning: estimators that learn their kernel along with their SVM."""
