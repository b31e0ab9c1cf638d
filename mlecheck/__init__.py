"""mlecheck: does this code return the maximum-likelihood estimate, and if not, on which data and why?"""

import lazy_loader

# pytest loads our plugin in every run on a user's machine, so nothing heavy is imported until it is used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
