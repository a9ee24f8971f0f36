// What an author says of a kernel, as in [domain("ml")]. Each takes one string.
module attributes;

[__AttributeUsage(_AttributeTargets.Function)]
public struct kernel_nameAttribute { public string value; }

[__AttributeUsage(_AttributeTargets.Function)]
public struct domainAttribute { public string value; }

[__AttributeUsage(_AttributeTargets.Function)]
public struct variantAttribute { public string value; }

[__AttributeUsage(_AttributeTargets.Function)]
public struct dtypeAttribute { public string value; }

[__AttributeUsage(_AttributeTargets.Function)]
public struct statusAttribute { public string value; }

[__AttributeUsage(_AttributeTargets.Function)]
public struct layoutAttribute { public string value; }

[__AttributeUsage(_AttributeTargets.Function)]
public struct requiresAttribute { public string value; }

[__AttributeUsage(_AttributeTargets.Function)]
public struct tune_familyAttribute { public string value; }
