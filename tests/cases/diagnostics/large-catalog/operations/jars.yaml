{id: n01, description: Count., effect: read, bindings: {rest: GET /1, mcp: n1, cli: n1}}
---
{id: n02, description: Count., effect: read, bindings: {rest: GET /2, mcp: n2, cli: n2}}
---
{id: n03, description: Count., effect: read, bindings: {rest: GET /3, mcp: n3, cli: n3}}
---
{id: n04, description: Count., effect: read, bindings: {rest: GET /4, mcp: n4, cli: n4}}
---
{id: n05, description: Count., effect: read, bindings: {rest: GET /5, mcp: n5, cli: n5}}
---
{id: n06, description: Count., effect: read, bindings: {rest: GET /6, mcp: n6, cli: n6}}
---
{id: n07, description: Count., effect: read, bindings: {rest: GET /7, mcp: n7, cli: n7}}
---
{id: n08, description: Count., effect: read, bindings: {rest: GET /8, mcp: n8, cli: n8}}
---
{id: n09, description: Count., effect: read, bindings: {rest: GET /9, mcp: n9, cli: n9}}
---
{id: n10, description: Count., effect: read, bindings: {rest: GET /10, mcp: n10, cli: n10}}
---
{id: n11, description: Count., effect: read, bindings: {rest: GET /11, mcp: n11, cli: n11}}
---
{id: n12, description: Count., effect: read, bindings: {rest: GET /12, mcp: n12, cli: n12}}
---
{id: n13, description: Count., effect: read, bindings: {rest: GET /13, mcp: n13, cli: n13}}
---
{id: n14, description: Count., effect: read, bindings: {rest: GET /14, mcp: n14, cli: n14}}
---
{id: n15, description: Count., effect: read, bindings: {rest: GET /15, mcp: n15, cli: n15}}
---
{id: n16, description: Count., effect: read, bindings: {rest: GET /16, mcp: n16, cli: n16}}
---
{id: n17, description: Count., effect: read, bindings: {rest: GET /17, mcp: n17, cli: n17}}
---
{id: n18, description: Count., effect: read, bindings: {rest: GET /18, mcp: n18, cli: n18}}
---
{id: n19, description: Count., effect: read, bindings: {rest: GET /19, mcp: n19, cli: n19}}
---
{id: n20, description: Count., effect: read, bindings: {rest: GET /20, mcp: n20, cli: n20}}
---
{id: n21, description: Count., effect: read, bindings: {rest: GET /21, mcp: n21, cli: n21}}
---
{id: n22, description: Count., effect: read, bindings: {rest: GET /22, mcp: n22, cli: n22}}
---
{id: n23, description: Count., effect: read, bindings: {rest: GET /23, mcp: n23, cli: n23}}
---
{id: n24, description: Count., effect: read, bindings: {rest: GET /24, mcp: n24, cli: n24}}
---
{id: n25, description: Count., effect: read, bindings: {rest: GET /25, mcp: n25, cli: n25}}
---
{id: n26, description: Count., effect: read, bindings: {rest: GET /26, mcp: n26, cli: n26}}
---
{id: n27, description: Count., effect: read, bindings: {rest: GET /27, mcp: n27, cli: n27}}
---
{id: n28, description: Count., effect: read, bindings: {rest: GET /28, mcp: n28, cli: n28}}
---
{id: n29, description: Count., effect: read, bindings: {rest: GET /29, mcp: n29, cli: n29}}
---
{id: n30, description: Count., effect: read, bindings: {rest: GET /30, mcp: n30, cli: n30}}
---
{id: n31, description: Count., effect: read, bindings: {rest: GET /31, mcp: n31, cli: n31}}
---
{id: n32, description: Count., effect: read, bindings: {rest: GET /32, mcp: n32, cli: n32}}
---
{id: n33, description: Count., effect: read, bindings: {rest: GET /33, mcp: n33, cli: n33}}
---
{id: n34, description: Count., effect: read, bindings: {rest: GET /34, mcp: n34, cli: n34}}
---
{id: n35, description: Count., effect: read, bindings: {rest: GET /35, mcp: n35, cli: n35}}
---
{id: n36, description: Count., effect: read, bindings: {rest: GET /36, mcp: n36, cli: n36}}
---
{id: n37, description: Count., effect: read, bindings: {rest: GET /37, mcp: n37, cli: n37}}
---
{id: n38, description: Count., effect: read, bindings: {rest: GET /38, mcp: n38, cli: n38}}
---
{id: n39, description: Count., effect: read, bindings: {rest: GET /39, mcp: n39, cli: n39}}
---
{id: n40, description: Count., effect: read, bindings: {rest: GET /40, mcp: n40, cli: n40}}
---
{id: n41, description: Count., effect: read, bindings: {rest: GET /41, mcp: n41, cli: n41}}
