"""What LocalStack lacks for these tests. It finds these modules through the `dist-info` folder beside them."""
